/**
 * Images that nothing changes until their detection has ended, so that `detect` need not copy them. A copy of every
 * frame of a video would keep the garbage collector busy.
 */
export const lentImages = new WeakSet<object>();
