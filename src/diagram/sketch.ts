import {
  childrenOf,
  groupBy,
  keyOf,
  lineageOf,
  type Outline,
  ROOT,
  type StateOutline,
  type TransitionOutline,
  triggerOf,
} from './outline.ts';
import { type Line, type Span, wrap } from './text.ts';

/** What a diagram shows, before anything has a place. */
export interface Sketch {
  boxes: Box[];
  arrows: Arrow[];
}

export interface Box {
  id: string;
  /** `start` is the dot before an initial state. `any` holds what a parent does in all its children. */
  kind: 'leaf' | 'parent' | 'region' | 'start' | 'any';
  /** For `start` and `any`, the parent. */
  state: StateOutline;
  title: Line;
  captions: Caption[];
  children: Box[];
}

/** All transitions between two states share one arrow. */
export interface Arrow {
  id: string;
  source: string;
  target: string;
  captions: Caption[];
}

/** The text for the transitions that have one source, target and event. */
export interface Caption {
  transitions: Group;
  lines: Line[];
}

type Group = [TransitionOutline, ...TransitionOutline[]];

const ARROW_TEXT_WIDTH = 135;
const LIST_TEXT_WIDTH = 270;
const INDENT = '\u00a0'.repeat(3);

export function sketchOf(outline: Outline): Sketch {
  const moving = outline.transitions.filter(({ to }) => to !== undefined);

  const starts = outline.states.flatMap(({ path, initial }) =>
    initial ? [{ source: `${path}:start`, target: initial, captions: [] }] : [],
  );
  const moves = groupBy(moving, ({ from, to }) => `${from} ${to}`).map((group) => ({
    source: leadsInward(group[0]) ? `${group[0].from}:any` : group[0].from,
    target: group[0].to ?? ROOT,
    captions: byEvent(group).map((same) => arrowCaption(same, outline)),
  }));

  return {
    boxes: outline.states
      .filter(({ path }) => path === ROOT)
      .flatMap((root) => boxesIn(outline, root)),
    arrows: [...starts, ...moves].map((arrow) => ({
      ...arrow,
      id: `${arrow.source}>${arrow.target}`,
    })),
  };
}

export function everyBox(boxes: Box[]): Box[] {
  return boxes.flatMap((box) => [box, ...everyBox(box.children)]);
}

/** From a parent to one of its own descendants. */
function leadsInward({ from, to }: TransitionOutline): boolean {
  return to !== undefined && to !== from && lineageOf(to).includes(from);
}

function boxesIn(outline: Outline, state: StateOutline): Box[] {
  const { path, type, initial } = state;
  const boxes = childrenOf(outline, path).map((child) => boxOf(outline, child, type));
  const bare = { state, title: [], captions: [], children: [] };

  if (initial) boxes.unshift({ ...bare, id: `${path}:start`, kind: 'start' });

  const own = outline.transitions.filter(({ from }) => from === path);
  if (own.some((transition) => transition.to === undefined || leadsInward(transition))) {
    const text = path === ROOT ? 'in any state' : `anywhere in ${keyOf(path)}`;
    const captions = listOf(outline, path);
    boxes.unshift({
      ...bare,
      id: `${path}:any`,
      kind: 'any',
      title: [{ text, font: 'note' }],
      captions,
    });
  }
  return boxes;
}

function boxOf(outline: Outline, state: StateOutline, within: StateOutline['type']): Box {
  const isParent = state.type === 'compound' || state.type === 'parallel';

  return {
    id: state.path,
    kind: !isParent ? 'leaf' : within === 'parallel' ? 'region' : 'parent',
    state,
    title: [{ text: keyOf(state.path), font: 'name' }],
    captions: isParent ? [] : listOf(outline, state.path),
    children: isParent ? boxesIn(outline, state) : [],
  };
}

/** The transitions that leave a state as it is. Their actions are all there is to see of them. */
function listOf({ transitions }: Outline, path: string): Caption[] {
  const staying = transitions.filter(({ from, to }) => from === path && to === undefined);

  return byEvent(staying).map((group) => {
    const branches = group.map((one) => [...guardSpans(one), ...actionSpans(one)]);
    return { transitions: group, lines: linesOf(group, branches, LIST_TEXT_WIDTH, INDENT) };
  });
}

function arrowCaption(group: Group, { transitions }: Outline): Caption {
  const [{ from, event }] = group;
  const rivals = transitions.filter((one) => one.from === from && one.event === event);

  // An arrow with the last resort is taken whenever no other is, so its other guards add nothing.
  const lastResort = group.find(({ guard }) => guard === 'else');
  const guarded = !lastResort ? group : group.length < rivals.length ? [lastResort] : [];

  return {
    transitions: group,
    lines: linesOf(group, guarded.map(guardSpans), ARROW_TEXT_WIDTH, ''),
  };
}

/** One short branch follows its event on the same line. Otherwise each starts its own. */
function linesOf([first]: Group, branches: Span[][], width: number, indent: string): Line[] {
  const event: Span = { text: triggerOf(first), font: 'event' };
  const whole = wrap([event, ...branches.flat()], width);
  if (branches.length === 1 && whole.length === 1) return whole;

  const indented = (line: Line, row: number): Line => [
    { text: indent.repeat(row === 0 ? 1 : 2), font: 'note' },
    ...line,
  ];
  return [[event], ...branches.flatMap((branch) => wrap(branch, width).map(indented))];
}

function guardSpans({ guard }: TransitionOutline): Span[] {
  if (!guard) return [];

  // A line may break before `and` and `or`, and nowhere else.
  return `[${guard}]`.split(/ (?=and |or )/).map((text) => ({ text, font: 'guard' }));
}

function actionSpans({ actions }: TransitionOutline): Span[] {
  return `/ ${actions.join(', ') || 'nothing'}`
    .split(/(?<=,) /)
    .map((text) => ({ text, font: 'note' }));
}

function byEvent(transitions: TransitionOutline[]): Group[] {
  return groupBy(transitions, ({ event }) => event);
}
