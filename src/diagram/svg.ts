import type { Caption } from './captions.ts';
import {
  arrowheadPath,
  overlap,
  type Point,
  type Rect,
  roundedPath,
  stretchesOf,
} from './geometry.ts';
import { CAPTION_GAP, type Layout, PADDING, TITLE_HEIGHT } from './layout.ts';
import { type Outline, type StateOutline, type TransitionOutline, triggerOf } from './outline.ts';
import { STYLE } from './style.ts';
import { LINE_HEIGHT, type Line, widthOf } from './text.ts';

type PlacedBox = Layout['boxes'][number];
type Anchor = 'start' | 'middle';

const TITLE_BASELINE = 22;

export function svgOf({ name, description }: Outline, layout: Layout): string {
  const { width, height } = layout.canvas;
  const attributes = {
    xmlns: 'http://www.w3.org/2000/svg',
    class: 'statechart',
    viewBox: `0 0 ${width} ${height}`,
    width,
    height,
    role: 'img',
    'aria-label': `The ${name} chart. ${description}`,
  };

  const parts = [
    tag('style', {}, STYLE),
    tag('rect', { class: 'canvas', width, height, rx: 10 }),
    ...layout.boxes.map((box) => boxSvg(box, layout)),
    ...layout.arrows.map((arrow) => arrowSvg(arrow, layout)),
  ];
  return tag('svg', attributes, `\n${parts.join('\n')}\n`);
}

function boxSvg(box: PlacedBox, layout: Layout): string {
  const { kind, state, rect } = box;

  if (kind === 'start') {
    const r = rect.width / 2;
    return tag('circle', { class: 'start', cx: rect.x + r, cy: rect.y + r, r });
  }
  if (kind === 'any') return tag('g', { class: 'any' }, leafSvg(box));

  const classes = {
    leaf: state.folded ? 'state folded' : 'state',
    outside: 'state outside',
    parent: 'state parent',
    region: 'state parent region',
  };
  const content = box.children.length === 0 ? leafSvg(box) : parentSvg(box, layout);
  return tag(
    'g',
    {
      class: classes[kind],
      'data-state': state.path,
      'data-hides': state.folded?.transitions.join(' '),
    },
    tooltip(stateTip(state)),
    content,
  );
}

function leafSvg({ kind, state, rect, title, captions }: PlacedBox): string {
  const { x, y, width, height } = rect;
  const ring = { x: x + 3, y: y + 3, width: width - 6, height: height - 6, rx: 5 };

  return [
    // A folded state looks like a stack of cards.
    state.folded ? tag('rect', { class: 'stack', ...rect, x: x + 3, y: y + 3, rx: 8 }) : '',
    tag('rect', { class: 'frame', ...rect, rx: 8 }),
    state.type === 'final' && kind !== 'any' ? tag('rect', { class: 'rule', ...ring }) : '',
    captions.length > 0
      ? tag('path', { class: 'rule', d: `M${x} ${y + TITLE_HEIGHT - 1}h${width}` })
      : '',
    textSvg(title, { x: x + width / 2, y: y + TITLE_BASELINE }, 'middle'),
    captionsSvg(captions, { x: x + PADDING, y: y + TITLE_HEIGHT + 5 }, 'start'),
  ].join('');
}

/** Arrows come in through a parent's top, so its name takes the first gap between them. */
function parentSvg({ rect, title }: PlacedBox, { arrows }: Layout): string {
  const lines = arrows.flatMap(({ points }) => stretchesOf(points));
  const size = { y: rect.y, width: widthOf(title) + 2 * PADDING, height: TITLE_HEIGHT - 6 };

  const places = [rect.x, ...lines.map(({ x }) => x).sort((a, b) => a - b)].filter(
    (x) => x >= rect.x && x + size.width <= rect.x + rect.width,
  );
  const left = places.find((x) => !lines.some((line) => overlap(line, { x, ...size }))) ?? rect.x;

  return (
    tag('rect', { class: 'frame', ...rect, rx: 12 }) +
    textSvg(title, { x: left + PADDING, y: rect.y + TITLE_BASELINE }, 'start')
  );
}

function arrowSvg(
  { points, label, captions, isBare }: Layout['arrows'][number],
  layout: Layout,
): string {
  const line =
    tag('path', { class: 'line', d: roundedPath(points) }) +
    tag('path', { class: 'head', d: arrowheadPath(points) });
  if (captions.length === 0) return tag('g', { class: 'arrow' }, line);

  return tag(
    'g',
    { class: isBare ? 'arrow bare' : 'arrow' },
    line,
    // The dot tells an arrow that leaves a parent from one that only passes through its border.
    tag('circle', { class: 'head', cx: points[0]?.x, cy: points[0]?.y, r: 2.5 }),
    plateSvg(label, layout),
    captionsSvg(captions, { x: label.x + label.width / 2, y: label.y + 2 }, 'middle'),
  );
}

/** Hides the line behind its label, in the colour of what the label lies on. */
function plateSvg(label: Rect, { boxes }: Layout): string {
  const isInner = boxes.some(({ rect }) => overlap(rect, label));
  return tag('rect', { class: isInner ? 'plate inner' : 'plate', ...label });
}

function captionsSvg(captions: Caption[], { x, y }: Point, anchor: Anchor): string {
  const drawn: string[] = [];
  let top = y;

  for (const { transitions, lines } of captions) {
    const [first] = transitions;
    const texts = lines.map((line, row) =>
      textSvg(line, { x, y: top + (row + 1) * LINE_HEIGHT - 3 }, anchor),
    );

    const attributes = first && {
      class: 'edge',
      'data-from': first.from,
      'data-to': first.to,
      'data-event': first.event,
      'data-transitions': transitions.map(({ id }) => id).join(' '),
    };

    const tip = tooltip(transitions.map(transitionTip));
    drawn.push(attributes ? tag('g', attributes, tip, ...texts) : texts.join(''));
    top += lines.length * LINE_HEIGHT + CAPTION_GAP;
  }
  return drawn.join('');
}

function textSvg(line: Line, at: Point, anchor: Anchor): string {
  const spans = line.map(({ text, font }) =>
    tag('tspan', { class: `font-${font}` }, escaped(text)),
  );
  return tag('text', { ...at, 'text-anchor': anchor }, ...spans);
}

function stateTip({ description, entry, exit }: StateOutline): string[] {
  const actions = Object.entries({ entry, exit }).filter(([, names]) => names.length > 0);
  return [description, ...actions.map(([when, names]) => `${when} / ${names.join(', ')}`)];
}

function transitionTip(transition: TransitionOutline): string {
  const { source, guard, actions, description } = transition;
  const parts = [
    source && `${source}:`,
    triggerOf(transition),
    guard && `[${guard}]`,
    actions.length > 0 && `/ ${actions.join(', ')}`,
    description && `(${description})`,
  ];
  return parts.filter(Boolean).join(' ');
}

function tooltip(lines: string[]): string {
  return tag('title', {}, escaped(lines.join('\n')));
}

type Attributes = Record<string, string | number | undefined>;

function tag(name: string, attributes: Attributes, ...content: string[]): string {
  const written = Object.entries(attributes)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => ` ${key}="${escaped(String(value))}"`);

  return `<${name}${written.join('')}${content.length > 0 ? `>${content.join('')}</${name}>` : '/>'}`;
}

function escaped(text: string): string {
  return text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}
