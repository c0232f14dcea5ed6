import { at, find, isIn, type View } from '../../../views/index.ts';

/** Whether a member will read no more mail. */
export function hasGone(view: View, name: string): boolean {
  return isIn(view.actor(at.member(name)), 'SHUTDOWN');
}

export function isAskedToStop(view: View, name: string): boolean {
  return Boolean(find(view, at.teammate(name))?.context.shutdown.pending) && !hasGone(view, name);
}
