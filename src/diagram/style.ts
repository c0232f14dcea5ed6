import { FONTS } from './text.ts';

/** Each can be set from outside as `--chart-NAME`. These are its light and dark defaults. */
const COLOURS = {
  background: ['#ffffff', '#0f1319'],
  group: ['#f4f6f9', '#171d26'],
  state: ['#ffffff', '#212936'],
  border: ['#a9b3c1', '#4b586b'],
  line: ['#7d8898', '#77859a'],
  text: ['#1b2330', '#e6ebf2'],
  muted: ['#5d6979', '#9aa7b8'],
  guard: ['#6b3fb5', '#c0a6f5'],
  active: ['#1565d8', '#6cb0ff'],
  'active-fill': ['#dfecff', '#17365e'],
  taken: ['#c2500a', '#ffab5e'],
};

function palette(theme: 0 | 1): string {
  return Object.entries(COLOURS)
    .map(([name, defaults]) => `--_${name}: var(--chart-${name}, ${defaults[theme]});`)
    .join(' ');
}

const fonts = Object.entries(FONTS).map(
  ([name, { size, bold }]) =>
    `.statechart .font-${name} { font-size: ${size}px; font-weight: ${bold ? 700 : 400} }`,
);

// Inline in a page these rules apply to the whole document, so each starts from the chart's class.
export const STYLE = `
.statechart { ${palette(0)} }
@media (prefers-color-scheme: dark) { .statechart { ${palette(1)} } }
.statechart text { font-family: Helvetica, Arial, "Liberation Sans", sans-serif; fill: var(--_text) }
${fonts.join('\n')}
.statechart .font-guard { fill: var(--_guard) }
.statechart .font-note { fill: var(--_muted) }
.statechart .canvas, .statechart .plate { fill: var(--_background) }
.statechart .plate.inner { fill: var(--_group) }
.statechart .frame { fill: var(--_state); stroke: var(--_border); stroke-width: 1.25 }
.statechart .parent > .frame { fill: var(--_group) }
.statechart .region > .frame { stroke-dasharray: 7 4 }
.statechart .any > .frame { fill: none; stroke-dasharray: 2 3 }
.statechart .outside > .frame { fill: var(--_background); stroke-dasharray: 5 3 }
.statechart .outside > text .font-name { fill: var(--_muted) }
.statechart .stack { fill: var(--_group); stroke: var(--_border) }
.statechart .rule { fill: none; stroke: var(--_border) }
.statechart .start { fill: var(--_line) }
.statechart .line { fill: none; stroke: var(--_line); stroke-width: 1.25 }
.statechart .head { fill: var(--_line) }
.statechart .active > .frame { stroke: var(--_active); stroke-width: 2.25 }
.statechart .active:not(.parent) > .frame { fill: var(--_active-fill) }
.statechart .active > text .font-name { fill: var(--_active) }
.statechart .bare > .plate, .statechart .bare:not(:hover) > .edge:not(.taken, .earlier) { visibility: hidden }
.statechart .bare text { paint-order: stroke; stroke: var(--_background); stroke-width: 5px; stroke-linejoin: round }
.statechart .arrow:has(.earlier) .line { stroke: var(--_active); stroke-width: 1.5 }
.statechart .arrow:has(.earlier) .head, .statechart .earlier tspan { fill: var(--_active) }
.statechart .arrow:has(.guess) .line { stroke-dasharray: 5 4 }
.statechart .guess tspan { font-style: italic }
.statechart .taken-inside > .stack { fill: var(--_taken); stroke: var(--_taken) }
.statechart .arrow:has(.taken) .line { stroke: var(--_taken); stroke-width: 2.25 }
.statechart .arrow:has(.taken) .head, .statechart .taken tspan { fill: var(--_taken) }
`;
