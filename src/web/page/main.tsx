import { createRoot } from 'react-dom/client';
import type { Embedded } from '../wire.ts';
import { App } from './app.tsx';
import { connect } from './model/connection.ts';
import { Player } from './model/player.ts';

const embedded: Embedded = JSON.parse(document.getElementById('embedded')?.textContent ?? '');
const player = new Player(connect(embedded));

// A new server on the same port has a new secret, and a browser does not reload for a fragment.
window.addEventListener('hashchange', () => location.reload());

createRoot(document.body.appendChild(document.createElement('div'))).render(
  <App player={player} charts={embedded.charts} />,
);
void player.read();
