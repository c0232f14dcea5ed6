import { type ReactNode, useState } from 'react';
import { LEAD } from '../../views/index.ts';
import { bindingsOf } from './keys.ts';
import { hasGone, isAskedToStop } from './model/members.ts';
import { lastBy } from './model/sorted.ts';
import { usePage } from './page.ts';
import { Empty, State } from './parts/controls.tsx';
import { number } from './parts/format.ts';
import { useCommand } from './parts/use-command.tsx';
import { VirtualList } from './parts/virtual-list.tsx';

export function Dialogs() {
  const { dialog } = usePage();

  if (dialog === 'find') return <Finder />;
  if (dialog === 'keys') return <KeyList />;
  return dialog === 'stop' && <StopQuestion />;
}

function openModally(dialog: HTMLDialogElement | null): void {
  dialog?.showModal();
}

function Dialog({ title, children }: { title: string; children: ReactNode }) {
  const { choose } = usePage();

  return (
    <dialog
      ref={openModally}
      aria-label={title}
      closedby="any"
      onClose={() => choose({ dialog: null })}
    >
      <h2>{title}</h2>
      {children}
    </dialog>
  );
}

function Finder() {
  const { runIndex, frame, player, showActor } = usePage();
  const [query, setQuery] = useState('');
  const [place, setPlace] = useState(0);

  const words = query.toLowerCase().split(/\s+/);
  const found = [...runIndex.steps]
    .flatMap(([address, steps]) => {
      const step = lastBy(steps, frame.seq) ?? steps[0];
      const text = `${address} ${step?.path}`.toLowerCase();
      return step && words.every((word) => text.includes(word)) ? { address, ...step } : [];
    })
    .sort((a, b) => Number(!frame.world.actor(a.address)) - Number(!frame.world.actor(b.address)));

  /** An actor that does not exist yet is shown where it begins. */
  function show({ address, seq }: (typeof found)[number]) {
    if (seq > frame.seq) player.seek(seq);
    showActor(address);
  }

  function onKeyDown(event: React.KeyboardEvent) {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (move || event.key === 'Enter') event.preventDefault();

    if (move) setPlace(Math.max(0, Math.min(found.length - 1, place + move)));
    if (event.key === 'Enter' && found[place]) show(found[place]);
  }

  return (
    <Dialog title="Find an actor">
      <input
        aria-label="Name or state"
        placeholder="A name or a state, such as “task failed”"
        value={query}
        onKeyDown={onKeyDown}
        onChange={({ target }) => {
          setQuery(target.value);
          setPlace(0);
        }}
      />
      {found.length === 0 && <Empty>No actor of this run matches “{query.trim()}”.</Empty>}
      <VirtualList label="Actors" items={found} rowHeight={30} reveal={place}>
        {(actor, position) => (
          <button
            type="button"
            className="row"
            aria-current={position === place}
            onClick={() => show(actor)}
          >
            <span className="grow">{actor.address}</span>
            {actor.seq > frame.seq && (
              <span className="muted">from commit {number(actor.seq)}</span>
            )}
            <State name={actor.path} />
          </button>
        )}
      </VirtualList>
    </Dialog>
  );
}

function KeyList() {
  const bindings = bindingsOf(usePage());
  const local = [
    { keys: ['+', '-', '0'], does: 'Zoom in, out, or to fit: on a chart or the ruler' },
    { keys: ['⇧', 'arrows'], does: 'Pan a chart' },
  ];

  return (
    <Dialog title="Keys">
      <dl className="keys">
        {[...bindings.map(({ keys, caps, does }) => ({ keys: caps ?? keys, does })), ...local].map(
          ({ keys, does }) => (
            <div key={does}>
              <dt>
                {keys.map((key) => (
                  <kbd key={key}>{key}</kbd>
                ))}
              </dt>
              <dd>{does}</dd>
            </div>
          ),
        )}
      </dl>
    </Dialog>
  );
}

function StopQuestion() {
  const page = usePage();
  // The team moves on behind the dialog, and the button must keep its meaning.
  const [member] = useState(page.member);
  const { send, busy, refusal } = useCommand();
  const { present } = page.player.recording;

  const close = () => page.choose({ dialog: null });
  const stop = (name?: string) => send({ command: 'stop', name }, close);

  return (
    <Dialog title="Stop">
      <p>
        A teammate that stops saves its work and returns its task to the board. Stopping the whole
        team finishes the run.
      </p>
      {isAskedToStop(present, member) && <p>{member} has already been asked to stop.</p>}
      {refusal}
      <div className="buttons">
        <button type="button" className="button" onClick={close}>
          Cancel
        </button>
        {member !== LEAD && !hasGone(present, member) && (
          <button type="button" className="button" disabled={busy} onClick={() => stop(member)}>
            Stop {member}
          </button>
        )}
        <button type="button" className="button danger" disabled={busy} onClick={() => stop()}>
          Stop the whole team
        </button>
      </div>
    </Dialog>
  );
}
