export function opening(goal: string): string {
  return `The user's goal:\n\n${goal}`;
}
