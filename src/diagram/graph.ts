import type { ElkExtendedEdge, ElkNode } from 'elkjs';
import type { Arrow, Box, Caption, Sketch } from './sketch.ts';
import { LINE_HEIGHT, widthOf } from './text.ts';

export type LayOut = (graph: ElkNode) => Promise<ElkNode>;

export const TITLE_HEIGHT = 34;
export const PADDING = 12;

const SPACING = {
  'elk.spacing.nodeNode': '26',
  'elk.spacing.edgeNode': '16',
  'elk.spacing.edgeEdge': '12',
  'elk.spacing.edgeLabel': '4',
  'elk.spacing.nodeSelfLoop': '16',
  'elk.layered.spacing.nodeNodeBetweenLayers': '14',
  'elk.layered.spacing.edgeNodeBetweenLayers': '14',
  'elk.layered.spacing.edgeEdgeBetweenLayers': '10',
  'elk.layered.nodePlacement.strategy': 'NETWORK_SIMPLEX',
};

/** The sketch as ELK takes it: sizes and connections, and no text. */
export function graphOf({ boxes, arrows }: Sketch): ElkNode {
  return {
    id: ':chart',
    layoutOptions: {
      ...SPACING,
      'elk.algorithm': 'layered',
      'elk.direction': 'DOWN',
      'elk.hierarchyHandling': 'INCLUDE_CHILDREN',
      'elk.json.shapeCoords': 'ROOT',
      'elk.json.edgeCoords': 'ROOT',
      'elk.padding': '[top=20,left=20,bottom=20,right=20]',
    },
    children: boxes.map(nodeOf),
    edges: arrows.map(edgeOf),
  };
}

function nodeOf({ id, kind, title, captions, children }: Box): ElkNode {
  if (kind === 'start') return { id, width: 12, height: 12 };

  if (children.length > 0) {
    const padding = `[top=${TITLE_HEIGHT + 4},left=16,bottom=16,right=16]`;
    return {
      id,
      layoutOptions: { ...SPACING, 'elk.padding': padding },
      children: children.map(nodeOf),
    };
  }

  const list = sizeOf(captions);
  return {
    id,
    width: Math.max(80, widthOf(title), list.width) + 2 * PADDING,
    height: TITLE_HEIGHT + (list.height > 0 ? list.height + PADDING : 0),
  };
}

function edgeOf({ id, source, target, captions }: Arrow): ElkExtendedEdge {
  const { width, height } = sizeOf(captions);
  const label = {
    text: id,
    width: width + 8,
    height: height + 4,
    layoutOptions: { 'elk.edgeLabels.inline': 'true' },
  };

  return { id, sources: [source], targets: [target], labels: height > 0 ? [label] : [] };
}

function sizeOf(captions: Caption[]): { width: number; height: number } {
  const lines = captions.flatMap((caption) => caption.lines);
  return { width: Math.max(0, ...lines.map(widthOf)), height: lines.length * LINE_HEIGHT };
}
