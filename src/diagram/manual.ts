import {
  type Diagram,
  parentOf,
  ROOT,
  type StateOutline,
  type TransitionOutline,
  triggerOf,
} from './outline.ts';

const INTRODUCTION = `# The protocol

<!-- Written by \`npm run docs\` from machines/. Change the charts, not this page. -->

These statecharts decide all that happens in a run. This page is generated from the objects that run, and a test fails when it
is stale. \`partitur chart NAME --format mermaid|svg|json\` prints any of them. [Architecture](architecture.md) explains how they work together, and has a glossary.

## Reading a diagram

| Mark | Meaning |
|---|---|
| A large dot | Points at the state that is entered first. |
| A double border | A final state. |
| A shaded box | A state with states inside. An arrow that starts on its border leaves from any of them. |
| A stack of cards | A folded state. It lists the states inside. |
| Dashed, shaded boxes | Regions that are active at the same time. |
| A dotted box | What may happen in any of the states beside it. An inner transition on the same event comes first. |
| \`EVENT [guard]\` | A transition. Guards are tried in the order of the chart's table, and the first that holds wins. |
| Several arrows for one event | Branches that do different things. The action after \`/\` belongs to that branch alone. |
| \`[else]\` | Taken when no other arrow for that event is. |
| A list in a box | Transitions that leave the state as it is, each with its actions after \`/\`. |
| \`always\` | Taken at once, with no event. |
| \`after name\` | A deadline in running time. It is stored, so it outlives a crash. |
| \`SETTLED\` | Sent to the charts that watch the whole run, once all other signals of a step are delivered. |

A request that no transition takes is refused. Each chart is shown with only its top-level states, above
a link to the whole of it. Open an SVG file by itself to see descriptions and actions as tooltips.`;

/** The generated documentation, by path. */
export function manualOf(diagrams: Diagram[]): Record<string, string> {
  const contents = table(
    ['Chart', 'What it is for'],
    diagrams.map(({ name, description }) => [`[${name}](#${name})`, description]),
  );
  const page = [INTRODUCTION, '## The charts', contents, ...diagrams.flatMap(sectionOf)];

  return {
    'docs/internals/protocol.md': `${page.join('\n\n')}\n`,
    ...Object.fromEntries(
      diagrams.flatMap(({ name, svg, folded }) => [
        [`docs/internals/charts/${name}.svg`, `${svg}\n`],
        [`docs/internals/charts/${name}-folded.svg`, `${folded[ROOT]}\n`],
      ]),
    ),
  };
}

function sectionOf({ name, description, states, transitions }: Diagram): string[] {
  const named = states.filter(({ path }) => path !== ROOT);

  return [
    `## ${name}`,
    description,
    `![The ${name} chart, folded](charts/${name}-folded.svg)`,
    `[The whole chart](charts/${name}.svg), with every state and guard.`,
    table(
      ['State', 'Meaning', 'On entry', 'On exit'],
      named.map((state) => stateRow(state, states)),
    ),
    table(['From', 'Event', 'Guard', 'To', 'Actions'], transitions.map(transitionRow)),
  ];
}

function stateRow(
  { path, type, description, entry, exit }: StateOutline,
  states: StateOutline[],
): string[] {
  const parent = states.find((state) => state.path === parentOf(path));
  const kinds = {
    initial: parent?.initial === path,
    region: parent?.type === 'parallel',
    final: type === 'final',
  };
  const marks = Object.entries(kinds).flatMap(([kind, applies]) => (applies ? ` (${kind})` : []));

  return [`\`${path}\`${marks.join('')}`, description, entry.join(', '), exit.join(', ')];
}

function transitionRow(transition: TransitionOutline): string[] {
  const { from, to, guard = '', actions, description } = transition;

  return [
    from === ROOT ? 'any state' : `\`${from}\``,
    triggerOf(transition),
    guard,
    to === undefined ? '' : `\`${to}\``,
    [actions.join(', '), description && `*${description}*`].filter(Boolean).join(' '),
  ];
}

function table(heading: string[], rows: string[][]): string {
  const line = (cells: string[]) => `| ${cells.join(' | ')} |`;
  return [line(heading), `${'|---'.repeat(heading.length)}|`, ...rows.map(line)].join('\n');
}
