import { type Address, type Diagram, keyOf, ROOT, triggerOf } from '../../../views/index.ts';
import { usePage } from '../page.ts';
import { type Lit, litOf } from './lit.ts';

const BOX = { width: 98, height: 34 };
const GAP = 38;
const MIDDLE = 40;
const HEIGHT = 76;

const topOf = (path: string) => path.split(/[.,]/)[0] as string;

interface Crossing {
  from: string;
  to: string;
  /** Unknown where the route is a guess. */
  trigger?: string;
}

/** Each change of top-level state that the actor made, in order. */
function crossingsOf({ before, path, transitions, isGuess }: Lit): Crossing[] {
  const crossings: Crossing[] = [];
  let from = topOf(before ?? transitions[0]?.from ?? ROOT);
  let trigger: string | undefined;

  function enter(target = ROOT): void {
    const to = topOf(target);
    if (from && to && from !== to) crossings.push({ from, to, trigger });
    from = to || from;
  }

  for (const transition of isGuess ? [] : transitions) {
    // "Always" says less than the event that led there.
    if (transition.event !== 'always') trigger = triggerOf(transition);
    enter(transition.to);
  }
  enter(path);
  return crossings;
}

/** The top-level states that an actor was in during a record. The last is where it is. */
export function topsPassed(lit: Lit): string[] {
  if (lit.path === undefined) return [];
  return [...crossingsOf(lit).map(({ from }) => from), topOf(lit.path)];
}

interface Props {
  chart: Diagram;
  address: Address;
  states: string[];
}

/** A member's top-level states in a row, with an arrow wherever its chart has a transition. */
export function Lifecycle({ chart, address, states: shared }: Props) {
  const { player, frame, showActor } = usePage();
  const lit = litOf(player.recording, { ...frame, picked: undefined }, chart, address);
  const { path = ROOT } = lit;

  const states = !path || shared.includes(topOf(path)) ? shared : [...shared, topOf(path)];
  const crossings = crossingsOf(lit);
  const isJoined = (from: string, to: string) =>
    chart.transitions.some(
      (one) => one.to && topOf(one.to) === to && [ROOT, from].includes(topOf(one.from)),
    );

  const pairs = states.flatMap((from) =>
    states.filter((to) => to !== from && isJoined(from, to)).map((to) => ({ from, to })),
  );
  const leftOf = (state: string) => states.indexOf(state) * (BOX.width + GAP) + 2;
  const triggers = crossings.flatMap(({ to, trigger }) => (trigger ? `${trigger} → ${to}` : []));

  return (
    <button
      type="button"
      className="lifecycle"
      title={`${address}: ${path}`}
      onClick={() => showActor(address)}
    >
      <svg
        viewBox={`0 0 ${states.length * (BOX.width + GAP) - GAP + 4} ${HEIGHT}`}
        role="img"
        aria-label={path}
      >
        {pairs.map(({ from, to }) => {
          const isTaken = crossings.some((one) => one.from === from && one.to === to);

          return (
            <path
              key={`${from} ${to}`}
              data-from={from}
              data-to={to}
              data-taken={isTaken}
              d={arrowPath(leftOf(from), leftOf(to), isJoined(to, from))}
            />
          );
        })}

        {states.map((state) => {
          const isActive = state === topOf(path);
          const inner = isActive && path !== state ? keyOf(path) : '';
          const centre = leftOf(state) + BOX.width / 2;

          return (
            <g key={state} data-top={state} data-active={isActive}>
              <rect x={leftOf(state)} y={MIDDLE - BOX.height / 2} {...BOX} rx={8} />
              <text x={centre} y={MIDDLE + (inner ? -2 : 4)}>
                {state}
              </text>
              <text className="inner" x={centre} y={MIDDLE + 11}>
                {inner}
              </text>
            </g>
          );
        })}
        <text className="trigger" x={2} y={HEIGHT - 5}>
          {triggers.join(', ')}
        </text>
      </svg>
    </button>
  );
}

/** Between neighbours it is straight. It goes over any state that lies between. */
function arrowPath(from: number, to: number, hasTwin: boolean): string {
  const way = Math.sign(to - from);
  const [start, end] = [from + BOX.width / 2, to + BOX.width / 2];

  if (Math.abs(to - from) > BOX.width + GAP) {
    // The way back lies inside the way there.
    const [inset, rise] = way > 0 ? [0, 10] : [16, 2];
    const [first, last] = [start + way * inset, end - way * inset];
    const up = `M${first} ${MIDDLE - BOX.height / 2}v${-rise}q0 -6 ${way * 6} -6`;
    return `${up}H${last - way * 6}q${way * 6} 0 ${way * 6} 6v${rise - 1}m-4 -5l4 5l4 -5`;
  }

  const edge = (way * BOX.width) / 2;
  const y = MIDDLE - (hasTwin ? way * 6 : 0);
  return `M${start + edge} ${y}H${end - edge - way}m${-way * 5} -4l${way * 5} 4l${-way * 5} 4`;
}
