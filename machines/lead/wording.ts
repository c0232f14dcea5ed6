export function opening(goal: string): string {
  return `The user's goal:\n\n${goal}`;
}

export const IS_THAT_ALL =
  'You have called no tool, so nothing was read or changed, and the run is about to end. Is that your whole answer? If so, say only "That is all." If not, do the work now.';

export const READ_FIRST =
  'Your turn goes on, and the user has not heard this: another call of this response failed, or has a result for you to read.';
