export const rFcnVariants = {};
