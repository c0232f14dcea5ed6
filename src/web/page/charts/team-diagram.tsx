import {
  type Address,
  at,
  childrenOf,
  type Diagram,
  type Exchange,
  LEAD,
  type MemberStatus,
  ROOT,
} from '../../../views/index.ts';
import { actorIn } from '../model/focus.ts';
import { countBy } from '../model/sorted.ts';
import { usePage } from '../page.ts';
import { number } from '../parts/format.ts';
import { rowsIn, useViewport } from '../parts/use-viewport.ts';
import { MoveStepper } from './caption.tsx';
import { Lifecycle, topsPassed } from './lifecycle.tsx';
import { litOf } from './lit.ts';

const ROW = { least: 58, most: 112 };
const GUTTER = 56;
const RECENT_MAIL = 3;
/** So far back, at most, is mail looked for at each step. */
const LOOK_BACK = 200;

/** Every member's top-level state, plan gate and shutdown handshake, and the mail between them. */
export function TeamDiagram() {
  const { frame, player, charts } = usePage();
  const [ref, viewport] = useViewport();

  const { members } = frame.status;
  const height = Math.max(
    ROW.least,
    Math.min(ROW.most, Math.floor(viewport.height / members.length)),
  );

  const { exchanges } = player.recording;
  const told = countBy(exchanges, frame.seq);
  const mail = exchanges
    .slice(Math.max(0, told - LOOK_BACK), told)
    .filter(({ isMail, to }) => isMail && to !== undefined);
  const sentNow = mail.filter(({ seq }) => seq === frame.seq).length;

  // The states that the Lead and the teammates have in common, in the teammates' order.
  const [lead = [], teammate = []] = [charts.lead, charts.teammate].map(topsOf);
  const states = teammate.filter((state) => lead.includes(state));

  return (
    <section className="team" aria-label="The team">
      <header className="lane label">
        <span>Mail</span>
        <span>Member</span>
        <span>State</span>
        <span>Plan gate</span>
        <span>Shutdown handshake</span>
      </header>

      <div ref={ref} className="virtual">
        <ul style={{ height: members.length * height }}>
          {rowsIn(viewport, height, members.length, 1).map((row) => (
            <li key={row} style={{ top: row * height, height }}>
              <Lane member={members[row] as MemberStatus} states={states} />
            </li>
          ))}
          <MailArrows mail={mail.slice(-Math.max(RECENT_MAIL, sentNow))} height={height} />
        </ul>
      </div>

      <RecentMail mail={mail.slice(-RECENT_MAIL)} />
      <div className="caption">
        <span className="grow muted">
          Blue is now, and orange is what this commit did. Click for the chart.
        </span>
        <MoveStepper />
      </div>
    </section>
  );
}

function topsOf(chart: Diagram | undefined): string[] {
  return chart ? childrenOf(chart, ROOT).map(({ path }) => path) : [];
}

function Lane({ member, states }: { member: MemberStatus; states: string[] }) {
  const { charts, runIndex, frame, showMember, member: chosen } = usePage();
  const { name, role, task, unread } = member;
  const actor = (role: 'plan-gate' | 'shutdown') => actorIn(runIndex, frame.seq, name, role);
  const chart = charts[name === LEAD ? 'lead' : 'teammate'];

  return (
    <div className="lane" data-member={name} aria-current={name === chosen}>
      <span />
      <button type="button" className="who" onClick={() => showMember(name)}>
        <b>{name}</b>
        <span className="muted">{task ?? (role === name ? '' : role)}</span>
        {unread > 0 && <span className="muted">✉ {number(unread)} unread</span>}
      </button>

      {chart && <Lifecycle chart={chart} address={at.member(name)} states={states} />}
      {name !== LEAD && <Stages chart={charts['plan-gate']} address={actor('plan-gate')} />}
      {name !== LEAD && <Stages chart={charts.shutdown} address={actor('shutdown')} />}
    </div>
  );
}

/** A small chart's top-level states, with no arrows. It is faint until it has an actor. */
function Stages({ chart, address }: { chart?: Diagram; address?: Address }) {
  const { player, frame, showActor } = usePage();
  const moment = { ...frame, picked: undefined };
  const passed =
    chart && address ? topsPassed(litOf(player.recording, moment, chart, address)) : [];

  return (
    <button
      type="button"
      className="stages"
      data-chart={chart?.name}
      disabled={!address}
      title={address}
      onClick={() => address && showActor(address)}
    >
      {topsOf(chart).map((state) => (
        <span
          key={state}
          data-active={state === passed.at(-1)}
          data-passed={passed.length > 1 && passed.includes(state)}
        >
          {state}
        </span>
      ))}
    </button>
  );
}

/** Mail from the user or the runtime comes in from the edge. */
function MailArrows({ mail, height }: { mail: Exchange[]; height: number }) {
  const { frame } = usePage();
  const rowOf = (name?: string) => frame.status.members.findIndex((one) => one.name === name);

  return (
    <svg className="mail-arrows" width={GUTTER} height="100%" aria-hidden="true">
      {mail.map(({ seq, from, to }, position) => {
        // Each has a track of its own, the latest nearest to the names.
        const track = (mail.length - 1 - position) % 4;
        const [start, end] = [(rowOf(from) + 0.5) * height + 7, (rowOf(to) + 0.5) * height - 7];
        const [x, right] = [GUTTER - 22 - track * 8, GUTTER - 6];
        const bend = Math.sign(end - start) * 8;

        const line =
          rowOf(from) < 0
            ? `M0 ${end}H${right}`
            : `M${right} ${start}H${x + 8}q-8 0 -8 ${bend}V${end - bend}q0 ${bend} 8 ${bend}H${right}`;
        return (
          <path
            key={position}
            data-now={seq === frame.seq}
            data-from={from}
            data-to={to}
            d={`${line}m-5 -4l5 4l-5 4`}
          />
        );
      })}
    </svg>
  );
}

function RecentMail({ mail }: { mail: Exchange[] }) {
  const { frame, player } = usePage();

  return (
    <ol className="recent-mail" aria-label="The latest mail">
      {mail.length === 0 && <li className="muted">No mail yet.</li>}
      {mail.map(({ seq, from, to, kind, text }, position) => (
        <li key={position}>
          <button type="button" data-now={seq === frame.seq} onClick={() => player.seek(seq)}>
            <b>
              {from} → {to}
            </b>{' '}
            <span className="muted">{kind}</span> {text}
          </button>
        </li>
      ))}
    </ol>
  );
}
