import { depthsOf, type TaskStatus } from '../../../views/index.ts';
import type { Viewport } from '../parts/use-viewport.ts';

const CARD_HEIGHT = 72;
const CARD_WIDTH = { least: 170, most: 240 };
const GAP = { x: 48, y: 16 };
const MARGIN = 20;

type Task = Pick<TaskStatus, 'id' | 'blocked_by'>;

interface Cell {
  column: number;
  /** A short column is centred, so this may be a half. */
  row: number;
}

/** Puts each task to the right of all that it waits for, and near them. */
export function layOut(tasks: readonly Task[]) {
  const dependents = new Map(tasks.map(({ id }) => [id, [] as string[]]));
  for (const task of tasks) for (const id of task.blocked_by) dependents.get(id)?.push(task.id);

  // With the arrows turned round, a task's depth is the longest chain that it waits for.
  const depths = depthsOf([...dependents].map(([id, blockedBy]) => ({ id, blockedBy })));
  const layers: Task[][] = [];
  for (const task of tasks) {
    const depth = depths.get(task.id) ?? 0;
    layers[depth] ??= [];
    layers[depth].push(task);
  }

  // A layer of hundreds goes on in the next column.
  const longest = Math.max(0, ...layers.map((layer) => layer.length));
  const rows = Math.min(longest, Math.max(8, Math.ceil(Math.sqrt(tasks.length * 3))));
  const isSmall = rows <= 8;

  const cells = new Map<string, Cell>();
  let columns = 0;

  for (const layer of layers) {
    const pull = ({ blocked_by }: Task) =>
      blocked_by.reduce((sum, id) => sum + (cells.get(id)?.row ?? 0), 0) / (blocked_by.length || 1);
    const sorted = layer
      .map((task) => ({ id: task.id, pull: pull(task) }))
      .sort((a, b) => a.pull - b.pull);
    const top = isSmall ? Math.max(0, rows - layer.length) / 2 : 0;

    for (const [position, { id }] of sorted.entries()) {
      cells.set(id, {
        column: columns + Math.floor(position / rows),
        row: top + (position % rows),
      });
    }
    columns += Math.ceil(layer.length / rows);
  }

  return { cells, columns, rows };
}

/** A layout in pixels. Cards narrow until the graph fits the window, and a small graph is centred. */
export function arrange({ cells, columns, rows }: ReturnType<typeof layOut>, window: Viewport) {
  const room = Math.floor((window.width - 2 * MARGIN + GAP.x) / columns) - GAP.x;
  const card = {
    width: Math.max(CARD_WIDTH.least, Math.min(CARD_WIDTH.most, room)),
    height: CARD_HEIGHT,
  };
  const pitch = { x: card.width + GAP.x, y: card.height + GAP.y };
  const used = { x: columns * pitch.x - GAP.x, y: rows * pitch.y - GAP.y };

  const width = Math.max(window.width, used.x + 2 * MARGIN);
  const height = Math.max(window.height, used.y + 2 * MARGIN);

  function cardOf(id: string): Viewport {
    const { column = 0, row = 0 } = cells.get(id) ?? {};
    return {
      ...card,
      left: (width - used.x) / 2 + column * pitch.x,
      top: (height - used.y) / 2 + row * pitch.y,
    };
  }

  /** Whether a card is wholly in the window, once that is widened by `spare` cards all round. */
  function isInSight(id: string, spare: number): boolean {
    const { left, top } = cardOf(id);
    return (
      left >= window.left - spare * pitch.x &&
      top >= window.top - spare * pitch.y &&
      left + card.width <= window.left + window.width + spare * pitch.x &&
      top + card.height <= window.top + window.height + spare * pitch.y
    );
  }

  return { width, height, cardOf, isInSight };
}
