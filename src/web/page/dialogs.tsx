import { type ReactNode, useState } from 'react';
import { LEAD } from '../../views/index.ts';
import { BINDINGS } from './keys.ts';
import { lastBy } from './model/sorted.ts';
import { usePage } from './page.ts';
import { State } from './parts/controls.tsx';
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
  const { chronicle, frame, showActor } = usePage();
  const [query, setQuery] = useState('');
  const [place, setPlace] = useState(0);

  const words = query.toLowerCase().split(/\s+/);
  const found = [...chronicle.steps]
    .flatMap(([address, steps]) => {
      const path = lastBy(steps, frame.seq)?.path;
      const text = `${address} ${path}`.toLowerCase();
      return path && words.every((word) => text.includes(word)) ? { address, path } : [];
    })
    .sort((a, b) => Number(!frame.world.actor(a.address)) - Number(!frame.world.actor(b.address)));

  function onKeyDown(event: React.KeyboardEvent) {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (move || event.key === 'Enter') event.preventDefault();

    if (move) setPlace(Math.max(0, Math.min(found.length - 1, place + move)));
    if (event.key === 'Enter' && found[place]) showActor(found[place].address);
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
      <VirtualList label="Actors" items={found} rowHeight={30} reveal={place}>
        {({ address, path }, position) => (
          <button
            type="button"
            className="row"
            aria-current={position === place}
            onClick={() => showActor(address)}
          >
            <span className="grow">{address}</span>
            <State name={path} />
          </button>
        )}
      </VirtualList>
    </Dialog>
  );
}

function KeyList() {
  const local = [
    { keys: ['+', '-', '0'], does: 'Zoom in, out, or to fit: on a chart or the ruler' },
    { keys: ['⇧', 'arrows'], does: 'Pan a chart' },
  ];

  return (
    <Dialog title="Keys">
      <dl className="keys">
        {[...BINDINGS.map(({ keys, caps, does }) => ({ keys: caps ?? keys, does })), ...local].map(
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

  const close = () => page.choose({ dialog: null });
  const stop = (name?: string) => send({ command: 'stop', name }, close);

  return (
    <Dialog title="Stop">
      <p>
        A teammate that stops saves its work and returns its task to the board. Stopping the whole
        team finishes the run, which then cannot be resumed.
      </p>
      {refusal}
      <div className="buttons">
        <button type="button" className="button" onClick={close}>
          Cancel
        </button>
        {member !== LEAD && (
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
