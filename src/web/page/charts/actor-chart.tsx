import { useMemo, useState } from 'react';
import {
  type Address,
  activeStates,
  childrenOf,
  type Diagram,
  keyOf,
  lineageOf,
  listed,
  listOf,
  pathOf,
  ROOT,
} from '../../../views/index.ts';
import { idOf } from '../model/focus.ts';
import { lastBy } from '../model/sorted.ts';
import { usePage } from '../page.ts';
import { number } from '../parts/format.ts';
import { Caption } from './caption.tsx';
import { arrivalOf, litOf, statesOf } from './lit.ts';
import { Statechart } from './statechart.tsx';

/** A longer list of names would cover the chart, so it becomes a count. */
const LONGEST_TAG = 12;

/** The innermost state around `path` that has a picture of its own. */
function pictureFor({ folded }: Diagram, path = ROOT): string {
  return activeStates(path).find((state) => Object.hasOwn(folded, state)) ?? ROOT;
}

/** The shown actor's chart, with its active state open and all others folded. */
export function ActorChart({ chart }: { chart: Diagram }) {
  const { runIndex, frame, address, player } = usePage();
  const { recording } = player;

  const now = litOf(recording, frame, chart, address);
  const since = lastBy(runIndex.steps.of(address), frame.seq)?.seq;
  const earlier = now.transitions.length === 0 && since !== frame.seq ? since : undefined;
  const arrival = useMemo(
    () => (earlier === undefined ? undefined : arrivalOf(recording, earlier, chart, address)),
    [recording, earlier, chart, address],
  );

  // What the user opens stays open until the actor moves on.
  const moment = `${address} ${now.path}`;
  const [asked, setAsked] = useState({ moment: '', path: ROOT });
  const [isWhole, setWhole] = useState(false);
  const open = asked.moment === moment ? asked.path : pictureFor(chart, now.path);

  function show(path: string): void {
    setAsked({ moment, path: pictureFor(chart, path) });
    setWhole(false);
  }

  const peers = Map.groupBy(
    frame.world.under(listed.chart(chart.name)).filter((other) => other !== address),
    (other) => pathOf(frame.world.actor(other)?.value ?? ''),
  );
  const peersIn = (state: string) =>
    [...peers].flatMap(([path, actors]) => (activeStates(path).includes(state) ? actors : []));

  const states = statesOf(now);
  const shown = arrival ?? now;

  return (
    <>
      <Statechart
        key={`${chart.name} ${isWhole || open}`}
        svg={isWhole ? chart.svg : (chart.folded[open] ?? chart.svg)}
        lighting={{
          states,
          transitions: shown.transitions.map(({ id }) => id),
          isEarlier: arrival !== undefined,
          isGuess: shown.isGuess,
        }}
        tag={(path) => <Peers actors={peersIn(path)} />}
        onOpen={show}
      >
        <Levels chart={chart} open={isWhole ? undefined : open} states={states} onOpen={show} />
        <button
          type="button"
          className="link"
          aria-pressed={isWhole}
          title="Every state, guard and action in one picture"
          onClick={() => setWhole(!isWhole)}
        >
          {isWhole ? 'Fold' : 'Unfold all'}
        </button>
      </Statechart>
      <Caption chart={chart} lit={shown} path={now.path} onShow={show} />
    </>
  );
}

interface LevelsProps {
  chart: Diagram;
  open: string | undefined;
  states: string[];
  onOpen(path: string): void;
}

/** The top-level states are always in sight, whichever is open. */
function Levels({ chart, open, states, onOpen }: LevelsProps) {
  if (Object.keys(chart.folded).length === 1) {
    return (
      <span className="grow muted" title={chart.description}>
        {chart.description}
      </span>
    );
  }

  const below = lineageOf(open ?? ROOT)
    .toReversed()
    .slice(2);
  const paths = childrenOf(chart, ROOT).flatMap(({ path }) => [
    path,
    ...below.filter((inner) => lineageOf(inner).includes(path)),
  ]);

  return (
    <nav className="levels" aria-label="States">
      <button type="button" aria-current={open === ROOT} onClick={() => onOpen(ROOT)}>
        Top level
      </button>
      {paths.map((path) => (
        <button
          key={path}
          type="button"
          aria-current={path === open}
          data-active={states.includes(path)}
          data-opens={Object.hasOwn(chart.folded, path)}
          onClick={() => onOpen(path)}
        >
          {keyOf(path)}
        </button>
      ))}
    </nav>
  );
}

/** The chart's other actors that are in one state, so that a chart shows the whole team. */
function Peers({ actors }: { actors: Address[] }) {
  const { showActor } = usePage();
  const [first] = actors;
  if (!first) return null;

  const names = actors.map(idOf);
  const listing = listOf(names);
  return (
    <button
      type="button"
      className="peers"
      tabIndex={-1}
      title={`Also here: ${listing}`}
      onClick={() => showActor(first)}
    >
      {listing.length <= LONGEST_TAG ? listing : `+${number(names.length)}`}
    </button>
  );
}
