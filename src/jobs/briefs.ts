/** In a job no model leads, so a question would only wait in vain. */
export const ALONE =
  'Nobody reads mail in this run, so decide for yourself and say so in your result.';
