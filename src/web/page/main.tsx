import { createRoot } from 'react-dom/client';
import type { Embedded } from '../wire.ts';
import { App } from './app.tsx';
import { connect } from './model/connection.ts';
import { Player } from './model/player.ts';
import { recallTheme } from './parts/theme.ts';

const embedded: Embedded = JSON.parse(document.getElementById('embedded')?.textContent ?? '');
const player: Player = new Player(
  connect(embedded, () => {
    const { opening, failure } = player.playback;
    return opening.canAct && !failure ? player.recording.length : undefined;
  }),
);
recallTheme();

// Another run's page may be on the same port, and a browser does not reload for its secret.
window.addEventListener('hashchange', () => location.reload());

createRoot(document.body.appendChild(document.createElement('div'))).render(
  <App player={player} charts={embedded.charts} />,
);
void player.read();
