export const maskRcnnVariants = {};
