import { at, stateOf, the } from '../../../views/index.ts';
import { isAskedToStop } from '../model/members.ts';
import { usePage } from '../page.ts';
import { State } from '../parts/controls.tsx';
import { money, plain } from '../parts/format.ts';

/** Whose lane it is, and what they are doing at the playhead. */
export function LaneName({ name }: { name: string }) {
  const { frame, length, liveness, member, showMember, showActor } = usePage();
  const { members, tip } = frame.status;
  const status = members.find((known) => known.name === name);

  if (name === at.mergeQueue) {
    const queue = the(frame.world, 'merge-queue');
    const batch = queue.context.batch.map(({ task }) => task).join(', ');

    return (
      <button type="button" className="lane-name" onClick={() => showActor(name)}>
        <b>merge queue</b>
        <State name={stateOf(queue)} />
        <span className="doing">{batch || `tip ${tip.slice(0, 8)}`}</span>
      </button>
    );
  }

  const activity = status?.waiting?.reason ?? status?.activity;
  const isCutOff = activity && liveness === 'stopped' && frame.seq === length;
  const doing =
    status && [status.task, isCutOff ? `cut off: ${activity}` : activity].filter(Boolean);
  const text = plain(doing?.join(' · ') || (status?.role ?? 'has not joined yet'));

  return (
    <button
      type="button"
      className="lane-name"
      disabled={!status}
      aria-current={name === member}
      onClick={() => showMember(name)}
    >
      <b>{name}</b>
      <span className="buttons">
        {isAskedToStop(frame.world, name) && <State name="asked to stop" tone="warn" />}
        {status && <State name={status.state} />}
      </span>
      <span className="doing" title={text}>
        {text}
      </span>
      {status && <span className="cost">{money(status.cost_usd)}</span>}
    </button>
  );
}
