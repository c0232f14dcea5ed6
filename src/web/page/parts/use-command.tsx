import { useState } from 'react';
import type { Command } from '../../../index.ts';
import { messageOf } from '../../../views/index.ts';
import { usePage } from '../page.ts';

/** Sends a command as the user. `refusal` shows why the last one was not taken. */
export function useCommand() {
  const { player } = usePage();
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<string>();

  async function send(command: Command, onTaken?: () => void): Promise<void> {
    setBusy(true);
    setError(undefined);

    await player.connection.server
      ?.act(command)
      .then(onTaken, (thrown) => setError(messageOf(thrown)));
    setBusy(false);
  }

  const refusal = error && (
    <p className="refusal" role="alert">
      {error}
    </p>
  );
  return { send, busy, refusal };
}
