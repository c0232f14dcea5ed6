// What `#adapters/*` means to the compiler. The files behind it import packages that a normal
// install lacks, so `npm run test:cluster` checks them, against these same types.
export const openDatabase: import('./journal/database.ts').OpenDatabase;
export const connectPool: import('./pool/pool.ts').ConnectPool;
export const joinPool: import('./pool/pool.ts').JoinPool;
