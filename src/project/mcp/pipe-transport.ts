import type { Readable, Writable } from 'node:stream';
import { ReadBuffer, serializeMessage, type Transport } from '@modelcontextprotocol/client';

/** MCP over the pipes of a process that is already running. The SDK's transport starts its own. */
export function pipeTransport(from: Readable, to: Writable): Transport {
  const buffer = new ReadBuffer();

  function receive(chunk: Buffer): void {
    try {
      buffer.append(chunk);
    } catch {
      void transport.close();
      return;
    }

    for (;;) {
      try {
        const message = buffer.readMessage();
        if (!message) return;
        transport.onmessage?.(message);
      } catch {
        // Servers log to their output too. The line is gone from the buffer.
      }
    }
  }

  const transport: Transport = {
    start: async () => void from.on('data', receive),
    send: async (message) => void to.write(serializeMessage(message)),
    async close() {
      from.off('data', receive);
      transport.onclose?.();
    },
  };
  return transport;
}
