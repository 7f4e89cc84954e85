export const rcnnVariants = {};
