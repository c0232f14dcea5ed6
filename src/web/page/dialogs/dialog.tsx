import type { ReactNode } from 'react';
import { usePage } from '../page.ts';

function openModally(dialog: HTMLDialogElement | null): void {
  dialog?.showModal();
}

export function Dialog({ title, children }: { title: string; children: ReactNode }) {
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
