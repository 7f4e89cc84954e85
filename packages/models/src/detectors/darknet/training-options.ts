const words = (text: string): string[] => text.trim().split(/\s+/);

/** The options of a cfg that steer only Darknet's own training or scoring, and so never a network's output. */
export const trainingOptions = {
  net: words(`
    batch subdivisions momentum decay learning_rate learning_rate_min burn_in max_batches policy steps scales step scale
    gamma power sgdr_cycle sgdr_mult seq_scales adam B1 B2 eps loss_scale ema_alpha dynamic_minibatch optimized_memory
    workspace_size_limit_MB use_cuda_graph angle aspect saturation exposure hue flip blur gaussian_noise mixup cutmix
    mosaic mosaic_bound label_smooth_eps resize_step min_crop max_crop min_ratio max_ratio center random adversarial_lr
    attention max_chart_loss`),
  layer: words(
    'learning_rate stopbackward onlyforward dont_update burnin_update train_only_bn assisted_excitation',
  ),
  head: words(`
    jitter random resize max map absolute bias_match forced truth_thresh iou_thresh iou_thresh_kind iou_loss
    iou_normalizer cls_normalizer obj_normalizer delta_normalizer max_delta beta_nms counters_per_class label_smooth_eps
    objectness_smooth focal_loss`),
};
