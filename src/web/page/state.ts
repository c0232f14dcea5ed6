import { useState, useSyncExternalStore } from 'react';
import { chartOf, LEAD, runIs, settingsOf, type View } from '../../views/index.ts';
import { choicesInUrl, useUrl } from './location.ts';
import { addressOf, attemptAt, idOf, memberShown } from './model/focus.ts';
import { hasGone } from './model/members.ts';
import type { Playback } from './model/player.ts';
import { memberOf } from './model/run-index.ts';
import type { Link } from './model/server.ts';
import type { Choices, Page } from './page.ts';

type Sources = Pick<Page, 'player' | 'charts' | 'frame' | 'views'> & { playback: Playback };

const withoutServer = () => () => {};

function livenessOf(present: View, live: Link['live']): Page['liveness'] {
  if (runIs(present, 'finished')) return 'over';
  if (runIs(present, 'paused')) return 'paused';
  if (live === 'unknown') return live;
  return live ? 'going' : 'stopped';
}

/** The playback and the user's choices, with all that follows from them. */
export function usePageState({ player, charts, playback, frame, views: all }: Sources): Page {
  const { counterexample, canAct, canContinue = false, wasLive } = playback.opening;
  const { runIndex, present } = player.recording;

  const { server } = player.connection;
  const link = useSyncExternalStore(server?.subscribe ?? withoutServer, () => server?.link);
  const live = link?.live ?? wasLive;
  // A counterexample has no process to lose, and nothing to sum up.
  const liveness = livenessOf(present, counterexample ? true : live);
  const views = counterexample ? all.slice(1) : all;

  const [chosen, setChosen] = useState((): Partial<Choices> => {
    const { view, target, task, ...rest } = choicesInUrl();
    const usual = counterexample ? 'Charts' : all[liveness === 'going' ? 1 : 0]?.name;
    const isUnknown =
      typeof target === 'object' && 'address' in target && !runIndex.steps.has(target.address);

    return {
      ...rest,
      view: views.some(({ name }) => name === view) ? view : usual,
      target: isUnknown ? undefined : target,
      task,
    };
  });
  const choose = (changes: Partial<Choices>) => {
    if (changes.target) player.pick();
    setChosen((before) => ({ ...before, ...changes }));
  };
  useUrl(chosen, player, playback);

  const target = chosen.target ?? (counterexample ? 'action' : { role: 'member' });
  const task = (target !== 'action' && chosen.task) || null;
  const owner = task === null ? undefined : attemptAt(runIndex, frame.seq, task)?.member;
  const choices: Choices = {
    view: 'Charts',
    diagram: counterexample ? 'Chart' : 'Team',
    panel: counterexample ? 'Steps' : 'Transcript',
    dialog: null,
    check: null,
    showsTimeline: true,
    ...chosen,
    target,
    task,
    member: memberShown(frame, target, owner ?? chosen.member),
  };

  const isServed = canAct && playback.failure === undefined;
  // Nobody reads for the Lead of a batch or a review, and a program only while it has the run.
  const { lead, ending } = settingsOf(present);
  const isLeadThere =
    liveness === 'over'
      ? canContinue && lead === 'model'
      : !hasGone(present, LEAD) && (lead === 'model' || ending === 'manual');

  /** A role goes on to the next member. Any other actor is somebody else's. */
  const roleTarget =
    target !== 'action' && 'role' in target ? target : ({ role: 'member' } as const);

  return {
    ...playback,
    ...choices,
    frame,
    player,
    runIndex,
    views,
    charts: { ...charts, ...playback.changedCharts },
    address: addressOf(runIndex, frame, choices.member, target),
    liveness,
    isOwned: live === true,
    isLost: link?.isLost ?? false,
    canSteer: isServed && liveness !== 'over',
    canTellLead: isServed && isLeadThere,
    choose,

    showActor(address) {
      // The playhead may just have moved to where the actor begins.
      const { world } = player.playback.frame ?? frame;
      const member = memberOf(world, address) ?? choices.member;
      const task = ['task', 'plan-gate'].includes(chartOf(address)) ? idOf(address) : null;
      choose({ view: 'Charts', diagram: 'Chart', target: { address }, member, task, dialog: null });
    },

    showMember(member) {
      const panel = choices.panel === 'Task' ? 'Transcript' : choices.panel;
      choose({ member, target: roleTarget, task: null, panel });
    },

    showTask(task) {
      choose({ task, target: roleTarget, panel: 'Task' });
    },
  };
}
