import type { ElkExtendedEdge, ElkNode, ElkPoint, ElkShape } from 'elkjs';
import { PADDING, TITLE_HEIGHT } from './graph.ts';
import { parentOf, type StateOutline, type TransitionOutline, triggerOf } from './outline.ts';
import type { Arrow, Box, Caption, Sketch } from './sketch.ts';
import { STYLE } from './style.ts';
import { LINE_HEIGHT, type Line } from './text.ts';

type Rect = Record<'x' | 'y' | 'width' | 'height', number>;

export function svgOf({ outline, boxes, arrows }: Sketch, layout: ElkNode): string {
  const { width, height } = rectOf(layout);
  const flat = (node: ElkNode): ElkNode[] => [node, ...(node.children ?? []).flatMap(flat)];
  const nodes = new Map(flat(layout).map((node) => [node.id, node]));
  const edges = new Map(layout.edges?.map((edge) => [edge.id, edge]));

  const draw = (box: Box): string[] => [
    boxSvg(
      box,
      rectOf(nodes.get(box.id) ?? {}),
      outline.states.find(({ path }) => path === parentOf(box.id))?.type === 'parallel',
    ),
    ...box.children.flatMap(draw),
  ];

  return tag(
    'svg',
    {
      xmlns: 'http://www.w3.org/2000/svg',
      class: 'statechart',
      viewBox: `0 0 ${width} ${height}`,
      width,
      height,
      role: 'img',
      'aria-label': `The ${outline.name} chart. ${outline.description}`,
    },
    [
      '',
      tag('style', {}, STYLE),
      tag('rect', { class: 'canvas', width, height, rx: 10 }),
      ...boxes.flatMap(draw),
      ...arrows.map((arrow) => arrowSvg(arrow, edges.get(arrow.id))),
      '',
    ].join('\n'),
  );
}

function rectOf({ x = 0, y = 0, width = 0, height = 0 }: ElkShape): Rect {
  return { x, y, width, height };
}

function boxSvg(
  { kind, state, title, captions, children }: Box,
  rect: Rect,
  isRegion: boolean,
): string {
  const { x, y, width, height } = rect;
  if (kind === 'start')
    return tag('circle', { class: 'start', cx: x + width / 2, cy: y + height / 2, r: width / 2 });

  const isParent = children.length > 0;
  const parts = [tag('rect', { class: 'frame', ...rect, rx: isParent ? 12 : 8 })];
  if (state.type === 'final')
    parts.push(
      tag('rect', {
        class: 'rule',
        x: x + 3,
        y: y + 3,
        width: width - 6,
        height: height - 6,
        rx: 5,
      }),
    );
  if (captions.length > 0)
    parts.push(tag('path', { class: 'rule', d: `M${x} ${y + TITLE_HEIGHT - 2}h${width}` }));

  parts.push(
    isParent
      ? textSvg(title, x + PADDING, y + 22, 'start')
      : textSvg(title, x + width / 2, y + 22, 'middle'),
  );
  parts.push(captionsSvg(captions, x + PADDING, y + TITLE_HEIGHT + 4, 'start'));

  if (kind === 'any') return tag('g', { class: 'any' }, parts.join(''));
  const classes = ['state', isParent && 'parent', isRegion && 'region'].filter(Boolean).join(' ');
  return tag(
    'g',
    { class: classes, 'data-state': state.path },
    tooltip(stateTip(state)) + parts.join(''),
  );
}

function arrowSvg({ captions }: Arrow, edge?: ElkExtendedEdge): string {
  const points = (edge?.sections ?? []).flatMap(({ startPoint, bendPoints = [], endPoint }) => [
    startPoint,
    ...bendPoints,
    endPoint,
  ]);
  const label = rectOf(edge?.labels?.[0] ?? {});
  const [a, b] = points.slice(-2) as [ElkPoint, ElkPoint];
  const angle = (Math.atan2(b.y - a.y, b.x - a.x) * 180) / Math.PI;

  return tag(
    'g',
    { class: 'arrow' },
    tag('path', { class: 'line', d: `M${points.map(({ x, y }) => `${x} ${y}`).join('L')}` }) +
      tag('path', {
        class: 'head',
        d: 'M0 0l-8 -4v8z',
        transform: `translate(${b.x} ${b.y}) rotate(${angle})`,
      }) +
      tag('rect', { class: 'plate', ...label, rx: 4 }) +
      captionsSvg(captions, label.x + label.width / 2, label.y + 2, 'middle'),
  );
}

function captionsSvg(captions: Caption[], x: number, top: number, anchor: string): string {
  let row = 0;

  return captions
    .map(({ transitions, lines }) => {
      const [{ from, to, event }] = transitions;
      const texts = lines.map((line) => textSvg(line, x, top + ++row * LINE_HEIGHT - 3, anchor));
      return tag(
        'g',
        { class: 'edge', 'data-from': from, 'data-to': to, 'data-event': event },
        tooltip(transitions.map(transitionTip)) + texts.join(''),
      );
    })
    .join('');
}

function textSvg(line: Line, x: number, y: number, anchor: string): string {
  const spans = line.map(({ text, font }) =>
    tag('tspan', { class: `font-${font}` }, escaped(text)),
  );
  return tag('text', { x, y, 'text-anchor': anchor }, spans.join(''));
}

function stateTip({ description, entry, exit }: StateOutline): string[] {
  return [
    description,
    ...(entry.length ? [`entry / ${entry.join(', ')}`] : []),
    ...(exit.length ? [`exit / ${exit.join(', ')}`] : []),
  ];
}

function transitionTip(transition: TransitionOutline): string {
  const { guard, actions, description } = transition;
  return [
    triggerOf(transition),
    guard && `[${guard}]`,
    actions.length > 0 && `/ ${actions.join(', ')}`,
    description,
  ]
    .filter(Boolean)
    .join(' ');
}

function tooltip(lines: string[]): string {
  return tag('title', {}, escaped(lines.join('\n')));
}

function tag(
  name: string,
  attributes: Record<string, string | number | undefined>,
  content = '',
): string {
  const written = Object.entries(attributes)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => ` ${key}="${escaped(String(value))}"`);
  return `<${name}${written.join('')}>${content}</${name}>`;
}

function escaped(text: string): string {
  return text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}
