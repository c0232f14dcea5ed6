import { useState } from 'react';
import type { Command } from '../../../index.ts';
import { LEAD, messageOf } from '../../../views/index.ts';
import type { Server } from '../model/server.ts';
import { usePage } from '../page.ts';
import { Message } from './controls.tsx';

/** Acts as the user. `refusal` shows why the last attempt was not taken. */
export function useCommand() {
  const { player, liveness } = usePage();
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<string>();

  async function ask(asking: (server: Server) => Promise<void>, onTaken?: () => void) {
    const { server } = player.connection;
    if (!server) return;

    setBusy(true);
    setError(undefined);
    await asking(server).then(onTaken, (thrown) => setError(messageOf(thrown)));
    setBusy(false);
  }

  const send = (command: Command, onTaken?: () => void) =>
    ask((server) => server.act(command), onTaken);

  /** A run that is over is reopened for it. */
  const tellLead = (text: string, onTaken?: () => void) =>
    liveness === 'over'
      ? ask((server) => server.continue(text), onTaken)
      : send({ command: 'send', to: LEAD, text }, onTaken);

  const refusal = error && (
    <p className="refusal" role="alert">
      <Message text={error} />
    </p>
  );
  return { ask, send, tellLead, busy, refusal };
}
