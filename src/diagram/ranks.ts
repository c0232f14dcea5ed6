import { type Box, everyBox, type Sketch } from './sketch.ts';

/**
 * An order of the boxes in which no chain of arrows is longer than `ranks`, so that a long chart
 * turns back and uses the window's other side. Each state comes one rank after the first that leads
 * to it, or else as near to that as its neighbours allow.
 */
export function inRanks({ boxes, arrows }: Sketch, ranks: number): string[] {
  const holders = new Map(boxes.flatMap((box) => everyBox([box]).map(({ id }) => [id, box])));
  const links = arrows.map(({ source, target }) => [holders.get(source), holders.get(target)]);
  const placed = new Map<Box | undefined, number>();

  function place(box: Box | undefined, wanted: number): void {
    if (placed.has(box)) return;

    const taken = links
      .filter((ends) => ends.includes(box))
      .flatMap((ends) => ends.map((end) => placed.get(end)));
    const [rank = ranks] = Array.from({ length: ranks }, (_, rank) => rank)
      .filter((rank) => !taken.includes(rank))
      .sort((a, b) => Math.abs(a - wanted) - Math.abs(b - wanted) || b - a);
    placed.set(box, rank);
  }

  for (const first of [...boxes.filter(({ kind }) => kind === 'start'), ...boxes]) {
    place(first, first.kind === 'start' ? 0 : 1);

    // The loop also visits what it places.
    for (const [box, rank] of placed) {
      for (const [source, target] of links) if (source === box) place(target, rank + 1);
    }
  }

  const sorted = boxes.toSorted((a, b) => (placed.get(a) ?? 0) - (placed.get(b) ?? 0));
  return everyBox(sorted).map(({ id }) => id);
}
