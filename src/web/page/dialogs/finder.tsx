import { useState } from 'react';
import { lastBy } from '../model/sorted.ts';
import { usePage } from '../page.ts';
import { Empty, State } from '../parts/controls.tsx';
import { number } from '../parts/format.ts';
import { VirtualList } from '../parts/virtual-list.tsx';
import { Dialog } from './dialog.tsx';

export function Finder() {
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
