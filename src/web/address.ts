import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import * as z from 'zod';
import { messageOf, UsageError } from '../index.ts';

export const LOOPBACK = '127.0.0.1';

const FILE = 'page.json';

const addressSchema = z.object({ port: z.int().min(1).max(65_535), key: z.string().min(32) });
type Address = z.infer<typeof addressSchema>;

export function newSecret(): string {
  return randomBytes(24).toString('base64url');
}

/**
 * Listens where a page of this run was served before, so that one that is still open goes on.
 * The addresses are kept in the run's private `directory`, oldest first. Each has a key, by which
 * an open page and the next server on that port know each other.
 */
export async function listenAtKnownAddress(
  server: Server,
  directory: string | undefined,
  port = 0,
): Promise<Address> {
  const listen = (port: number) => once(server.listen(port, LOOPBACK), 'listening');
  const known = directory ? readAddresses(directory) : [];

  for (const address of known.filter((address) => port === 0 || address.port === port)) {
    if (await listen(address.port).catch(() => false)) return address;
  }

  await listen(port).catch((error) => {
    throw new UsageError(
      `The page cannot use port ${port}: ${messageOf(error)}. Name another, or leave --port out.`,
      { code: 'ENVIRONMENT' },
    );
  });

  const address = { port: (server.address() as AddressInfo).port, key: newSecret() };
  if (directory) keepAddresses(directory, [...known, address]);
  return address;
}

// A file that is missing, damaged or cannot be written costs only a new address.

function readAddresses(directory: string): Address[] {
  try {
    return z.array(addressSchema).parse(JSON.parse(readFileSync(join(directory, FILE), 'utf8')));
  } catch {
    return [];
  }
}

function keepAddresses(directory: string, addresses: Address[]): void {
  try {
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    writeFileSync(join(directory, FILE), JSON.stringify(addresses), { mode: 0o600 });
  } catch {}
}
