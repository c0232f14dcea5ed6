import { arrowsOf } from './arrows.ts';
import {
  childrenOf,
  keyOf,
  lineageOf,
  type Outline,
  ROOT,
  type StateOutline,
  type TransitionOutline,
  triggerOf,
} from './outline.ts';

/** The chart as a Mermaid state diagram. */
export function mermaidOf(outline: Outline): string {
  const root = outline.states.filter(({ path }) => path === ROOT);
  const moving = outline.transitions.filter(({ to }) => to !== undefined);

  // Mermaid files a state under the block that names it first, so the arrows come after them all.
  const arrows = arrowsOf(moving).map((group) => {
    const [{ from, to = ROOT }] = group;
    const source = lineageOf(to).includes(from) && from !== to ? anyIn(from) : idOf(from);
    return `${source} --> ${idOf(to)} : ${[...new Set(group.map(labelOf))].join('<br>')}`;
  });

  const body = root.flatMap((state) =>
    state.type === 'parallel' ? block(outline, state, outline.name) : inside(outline, state),
  );
  return ['stateDiagram-v2', ...indent([...body, ...arrows])].join('\n');
}

function inside(outline: Outline, { path, type, initial }: StateOutline): string[] {
  const children = childrenOf(outline, path).map((child) => declaration(outline, child));
  const own = outline.transitions.filter(
    ({ from, to }) =>
      from === path && (to === undefined || (to !== from && lineageOf(to).includes(from))),
  );

  const shared = own.length > 0 ? [leaf(anyIn(path), 'in any state', own)] : [];
  const parts = [...children, ...shared];
  if (type === 'parallel') {
    return parts.flatMap((part, index) => (index > 0 ? ['--', ...part] : part));
  }

  return [...parts.flat(), `[*] --> ${idOf(initial ?? ROOT)}`];
}

function declaration(outline: Outline, state: StateOutline): string[] {
  const { path, type } = state;
  if (state.folded)
    return [
      ...leaf(idOf(path), keyOf(path), []),
      `${idOf(path)} : ${state.folded.states.join(', ')}`,
    ];
  if (type === 'compound' || type === 'parallel') return block(outline, state, keyOf(path));

  const own = outline.transitions.filter(({ from }) => from === path);
  return [
    ...leaf(idOf(path), keyOf(path), own),
    ...(type === 'final' ? [`${idOf(path)} --> [*]`] : []),
  ];
}

function block(outline: Outline, state: StateOutline, title: string): string[] {
  return [`state "${title}" as ${idOf(state.path)} {`, ...indent(inside(outline, state)), '}'];
}

function leaf(id: string, title: string, transitions: TransitionOutline[]): string[] {
  const staying = transitions.filter(({ to }) => to === undefined);

  return [
    `state "${title}" as ${id}`,
    ...staying.map((one) => `${id} : ${labelOf(one)} / ${one.actions.join(', ') || 'nothing'}`),
  ];
}

function labelOf(transition: TransitionOutline): string {
  return triggerOf(transition) + (transition.guard ? ` [${transition.guard}]` : '');
}

function idOf(path: string): string {
  return path === ROOT ? 'chart' : path.replaceAll('.', '__');
}

function anyIn(path: string): string {
  return `${idOf(path)}__any`;
}

function indent(lines: string[]): string[] {
  return lines.map((line) => `  ${line}`);
}
