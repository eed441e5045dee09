package monitor

// GCPercent suits a heap that is mostly history, which lives long and has few pointers. Go would let garbage
// double it; collecting sooner costs little, and keeps memory near the history's budget.
const GCPercent = 50
