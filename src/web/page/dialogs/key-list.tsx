import { bindingsOf } from '../keys.ts';
import { usePage } from '../page.ts';
import { Dialog } from './dialog.tsx';

export function KeyList() {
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
