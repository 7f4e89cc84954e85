// This file imports nothing, so that the server's page can load it as it is.

/** A model is sure of a keypoint from this score on. Only such points are drawn, or kept as labels. */
export const leastPointScore = 0.5;
