/** In a job no model leads, so a question would only wait in vain. */
export const ALONE =
  'Nobody reads mail in this run, so decide for yourself and say so in your result.';

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
