import type { Page } from '../page.ts';

/** Shows one move of the record at the playhead, on its actor's chart. */
export function showMove({ player, choose }: Page, position: number): void {
  player.pick(position);
  choose({ view: 'Charts', diagram: 'Chart' });
}

export function stepMove({ player, choose }: Page, way: -1 | 1): void {
  player.stepMove(way);
  choose({ view: 'Charts', diagram: 'Chart' });
}
