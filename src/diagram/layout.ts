import type { ElkExtendedEdge, ElkNode, ElkShape } from 'elkjs';
import type { Caption } from './captions.ts';
import { type Point, type Rect, stretchesOf } from './geometry.ts';
import { inRanks } from './ranks.ts';
import { type Arrow, type Box, everyBox, type Sketch } from './sketch.ts';
import { LINE_HEIGHT, widthOf } from './text.ts';

/** ELK's `layout`. */
export type Engine = (graph: ElkNode) => Promise<ElkNode>;

export interface Layout {
  canvas: Rect;
  /** Parents before children. */
  boxes: (Box & { rect: Rect })[];
  arrows: (Arrow & { points: Point[]; label: Rect })[];
}

/** One way to lay a chart out. */
export interface Arrangement {
  direction: 'DOWN' | 'RIGHT';
  /** How many states may follow each other before the chart turns back. By default, all. */
  ranks?: number;
  seed: number;
  /** Leaves less room between things. */
  isTight?: boolean;
}

export const TITLE_HEIGHT = 34;
export const PADDING = 12;
export const CAPTION_GAP = 3;
const ROOM_FOR_AN_ARROW = 22;

/** ELK does not pass these down, so every parent repeats them. */
const LEVEL_OPTIONS = {
  'elk.spacing.nodeNode': '24',
  'elk.spacing.edgeNode': '16',
  'elk.spacing.edgeEdge': '14',
  'elk.layered.edgeLabels.centerLabelPlacementStrategy': 'SPACE_EFFICIENT_LAYER',
  'elk.spacing.nodeSelfLoop': '18',
  'elk.layered.spacing.nodeNodeBetweenLayers': '14',
  'elk.layered.spacing.edgeNodeBetweenLayers': '15',
  'elk.layered.spacing.edgeEdgeBetweenLayers': '10',
  'elk.layered.nodePlacement.strategy': 'NETWORK_SIMPLEX',
  'elk.layered.thoroughness': '40',
};

const TIGHT_OPTIONS = {
  ...LEVEL_OPTIONS,
  'elk.spacing.nodeNode': '12',
  'elk.spacing.edgeNode': '9',
  'elk.spacing.edgeEdge': '3',
  'elk.spacing.edgeLabel': '0',
  'elk.layered.spacing.nodeNodeBetweenLayers': '10',
  'elk.layered.spacing.edgeNodeBetweenLayers': '10',
  'elk.layered.spacing.edgeEdgeBetweenLayers': '5',
  'elk.layered.thoroughness': '10',
};

export async function layOut(
  sketch: Sketch,
  engine: Engine,
  arrangement: Arrangement,
): Promise<Layout> {
  const { direction, ranks, seed, isTight } = arrangement;
  const boxes = everyBox(sketch.boxes);

  // A chart reads downwards in the order that its states are written. Left alone, ELK would pick
  // the arrows that point up, and lead those around the outside of every parent.
  const order = ranks ? inRanks(sketch, ranks) : boxes.map(({ id }) => id);
  const pointsUp = ({ source, target }: Arrow) => order.indexOf(source) > order.indexOf(target);

  const laidOut = await engine({
    id: ':chart',
    layoutOptions: {
      ...(isTight ? TIGHT_OPTIONS : LEVEL_OPTIONS),
      'elk.randomSeed': String(seed),
      'elk.algorithm': 'layered',
      'elk.direction': direction,
      'elk.hierarchyHandling': 'INCLUDE_CHILDREN',
      'elk.json.shapeCoords': 'ROOT',
      'elk.json.edgeCoords': 'ROOT',
      'elk.padding': isTight
        ? '[top=8,left=8,bottom=8,right=8]'
        : '[top=20,left=20,bottom=20,right=20]',
    },
    children: sketch.boxes.map((box) => nodeOf(box, sketch.arrows, arrangement)),
    edges: [
      ...sketch.arrows.map((arrow) => edgeOf(arrow, pointsUp(arrow))),
      ...(ranks ? [] : tethers(sketch)),
    ],
  });

  const nodes = everyNode(laidOut);
  return {
    canvas: rectOf(laidOut),
    boxes: boxes.map((box) => ({ ...box, rect: rectOf(nodes.find(({ id }) => id === box.id)) })),
    arrows: sketch.arrows.map((arrow) => {
      const edge = laidOut.edges?.find(({ id }) => id === arrow.id);
      const points = pointsOf(edge);
      return {
        ...arrow,
        points: pointsUp(arrow) ? points.toReversed() : points,
        label: arrow.isBare ? midway(points, arrow.captions) : rectOf(edge?.labels?.[0]),
      };
    }),
  };
}

function nodeOf(box: Box, arrows: Arrow[], arrangement: Arrangement): ElkNode {
  const { id, kind, title, captions, children } = box;
  const { direction, isTight } = arrangement;
  if (kind === 'start') return { id, width: 12, height: 12 };

  if (children.length > 0) {
    const padding = `[top=${TITLE_HEIGHT},left=16,bottom=16,right=16]`;
    return {
      id,
      layoutOptions: { ...(isTight ? TIGHT_OPTIONS : LEVEL_OPTIONS), 'elk.padding': padding },
      children: children.map((child) => nodeOf(child, arrows, arrangement)),
    };
  }

  const list = sizeOf(captions);
  const ends = arrows.filter(({ source, target }) => source === id || target === id);

  const room = ends.length * ROOM_FOR_AN_ARROW;
  const [across, along] =
    direction === 'DOWN'
      ? [Math.max(isTight ? 40 : 88, isTight ? room / 2 : room), 0]
      : [40, room / 3];

  return {
    id,
    width: Math.max(across, widthOf(title), list.width) + 2 * PADDING,
    height: Math.max(along, TITLE_HEIGHT + (captions.length > 0 ? list.height + PADDING : 0)),
  };
}

function edgeOf(
  { id, source, target, captions, isBare }: Arrow,
  reversed: boolean,
): ElkExtendedEdge {
  const { width, height } = sizeOf(captions);
  const label = {
    text: id,
    width: width + 6,
    height: height + 4,
    layoutOptions: { 'elk.edgeLabels.inline': 'true' },
  };

  return {
    id,
    sources: [reversed ? target : source],
    targets: [reversed ? source : target],
    labels: captions.length > 0 && !isBare ? [label] : [],
  };
}

/**
 * "In any state" and what only it leads to form an island, which ELK would put on top, pushing the
 * chart down. An edge that is not drawn hangs it beside the states that follow the initial one.
 */
function tethers({ boxes, arrows }: Sketch): ElkExtendedEdge[] {
  const any = boxes.find(({ kind }) => kind === 'any');
  if (!any?.state.initial || !boxes.some(({ id }) => id === any.state.initial)) return [];

  const reached = arrows.filter(({ source }) => source === any.id).map(({ target }) => target);
  if (arrows.some(({ source, target }) => source !== any.id && reached.includes(target))) return [];

  // A label takes a layer of its own, as those of the arrows beside it do.
  const labels = [{ text: 'tether', width: 1, height: 1 }];
  return [{ id: ':tether', sources: [any.state.initial], targets: [any.id], labels }];
}

function sizeOf(captions: Caption[]): { width: number; height: number } {
  const lines = captions.flatMap((caption) => caption.lines);

  return {
    width: Math.max(0, ...lines.map(widthOf)),
    height: lines.length * LINE_HEIGHT + (captions.length - 1) * CAPTION_GAP,
  };
}

/** For a label that was given no room: the middle of its arrow's longest stretch. */
function midway(points: Point[], captions: Caption[]): Rect {
  const { width, height } = sizeOf(captions);
  const line = stretchesOf(points).reduce((a, b) =>
    b.width + b.height > a.width + a.height ? b : a,
  );

  return rectOf({
    x: Math.max(0, line.x + (line.width - width) / 2 - 3),
    y: Math.max(0, line.y + (line.height - height) / 2 - 2),
    width: width + 6,
    height: height + 4,
  });
}

function everyNode(node: ElkNode): ElkNode[] {
  return [node, ...(node.children ?? []).flatMap(everyNode)];
}

function rectOf({ x = 0, y = 0, width = 0, height = 0 }: ElkShape = {}): Rect {
  return {
    x: Math.round(x),
    y: Math.round(y),
    width: Math.round(width),
    height: Math.round(height),
  };
}

function pointsOf(edge?: ElkExtendedEdge): Point[] {
  return (edge?.sections ?? [])
    .flatMap(({ startPoint, bendPoints = [], endPoint }) => [startPoint, ...bendPoints, endPoint])
    .map(({ x, y }) => ({ x: Math.round(x), y: Math.round(y) }));
}
