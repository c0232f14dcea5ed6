import { arrowsOf } from './arrows.ts';
import { arrowCaptions, type Caption, type Detail, listCaptions } from './captions.ts';
import {
  childrenOf,
  keyOf,
  lineageOf,
  type Outline,
  ROOT,
  type StateOutline,
  type TransitionOutline,
} from './outline.ts';
import { type Line, wrap } from './text.ts';

/** What a diagram shows, before anything has a place. */
export interface Sketch {
  boxes: Box[];
  arrows: Arrow[];
}

export interface Box {
  id: string;
  /** `start` is the dot before an initial state. `any` holds what a parent does in all its children. */
  kind: 'leaf' | 'parent' | 'region' | 'outside' | 'start' | 'any';
  /** For `start` and `any`, the parent. */
  state: StateOutline;
  title: Line;
  captions: Caption[];
  children: Box[];
}

export interface Arrow {
  id: string;
  source: string;
  target: string;
  captions: Caption[];
  /** Its captions get no room, and show only while it is lit or pointed at. */
  isBare?: boolean;
}

const FOLDED_TEXT_WIDTH = 150;

/** With a `top` other than the root, the outline is what `inside` gives for that state. */
export function sketchOf(outline: Outline, detail: Detail = 'actions', top = ROOT): Sketch {
  const within = outline.states.filter(({ path }) => lineageOf(path).includes(top));
  const boxes = [
    ...within.slice(0, 1).flatMap((state) => boxesIn(outline, state, detail, top)),
    ...outline.states
      .filter((state) => !within.includes(state))
      .map((state) => outsideBox(outline, state, detail, top)),
  ];

  const starts = within.flatMap(({ path, initial }) =>
    initial ? [{ source: `${path}:start`, target: initial, captions: [] }] : [],
  );

  // The top state has no border here, so its arrows leave from "anywhere", and enter at its start.
  const entry = within[0]?.initial ? `${top}:start` : `${top}:any`;
  const sourceOf = (transition: TransitionOutline) =>
    within.some(({ path }) => path === transition.from) &&
    (transition.from === top || leadsInward(transition))
      ? `${transition.from}:any`
      : transition.from || ':outside';

  const moving = outline.transitions.filter(({ to }) => to !== undefined);
  const moves = arrowsOf(moving).map((group) => ({
    source: sourceOf(group[0]),
    target: group[0].to === top ? entry : group[0].to || ':outside',
    captions: arrowCaptions(group, moving, detail),
    isBare: detail === 'lit',
  }));

  return {
    boxes,
    arrows: [...starts, ...moves].map((arrow, position) => ({ ...arrow, id: `>${position}` })),
  };
}

export function everyBox(boxes: Box[]): Box[] {
  return boxes.flatMap((box) => [box, ...everyBox(box.children)]);
}

/** From a parent to one of its own descendants. */
function leadsInward({ from, to }: TransitionOutline): boolean {
  return to !== undefined && to !== from && lineageOf(to).includes(from);
}

function boxesIn(outline: Outline, state: StateOutline, detail: Detail, top?: string): Box[] {
  const { path, type, initial } = state;
  const boxes = childrenOf(outline, path).map((child) => boxOf(outline, child, type, detail));
  const bare = { state, title: [], captions: [], children: [] };

  if (initial) boxes.unshift({ ...bare, id: `${path}:start`, kind: 'start' });

  const own = outline.transitions.filter(({ from }) => from === path);
  const isEntered = !initial && outline.transitions.some(({ to }) => to === path);
  const hasAny =
    path === top
      ? own.length > 0 || isEntered
      : own.some((transition) => transition.to === undefined || leadsInward(transition));

  if (hasAny) {
    boxes.unshift({
      ...bare,
      id: `${path}:any`,
      kind: 'any',
      title: anywhereIn(path),
      captions: listOf(outline, path, detail),
    });
  }
  return boxes;
}

function boxOf(
  outline: Outline,
  state: StateOutline,
  within: StateOutline['type'],
  detail: Detail,
): Box {
  const isParent = childrenOf(outline, state.path).length > 0;
  const names = state.folded?.states.join(', ').split(' ');
  const inside = names?.map((text) => ({ text, font: 'note' }) as const);

  return {
    id: state.path,
    kind: !isParent ? 'leaf' : within === 'parallel' ? 'region' : 'parent',
    state,
    title: [{ text: keyOf(state.path), font: 'name' }],
    captions: inside
      ? [{ transitions: [], lines: wrap(inside, FOLDED_TEXT_WIDTH) }]
      : isParent
        ? []
        : listOf(outline, state.path, detail),
    children: isParent ? boxesIn(outline, state, detail) : [],
  };
}

function outsideBox(outline: Outline, state: StateOutline, detail: Detail, top: string): Box {
  const { path } = state;
  const isAround = lineageOf(top).includes(path);

  return {
    id: path || ':outside',
    kind: isAround ? 'any' : 'outside',
    state,
    title: isAround ? anywhereIn(path) : [{ text: keyOf(path), font: 'name' }],
    captions: isAround ? listOf(outline, path, detail) : [],
    children: [],
  };
}

function anywhereIn(path: string): Line {
  return [{ text: path === ROOT ? 'in any state' : `anywhere in ${keyOf(path)}`, font: 'note' }];
}

/** The transitions that leave a state as it is. */
function listOf({ transitions }: Outline, path: string, detail: Detail): Caption[] {
  const staying = transitions.filter(({ from, to }) => from === path && to === undefined);
  return listCaptions(staying, detail);
}
