export const SCALE = [];
