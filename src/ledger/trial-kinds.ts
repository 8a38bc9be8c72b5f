export const TRIAL_KINDS = {};
