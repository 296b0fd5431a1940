using System;

namespace Tickwire
{
    /// <summary>
    /// Messages from one thread to one other. The writer fills a buffer while the reader goes through a second, and
    /// they swap, so nothing is allocated once both have grown.
    /// </summary>
    internal sealed class MessageQueue
    {
        const int HeaderSize = 4;

        readonly object swapLock = new object();
        readonly int maxBytes;
        byte[] filling = new byte[4096];
        byte[] draining = new byte[4096];
        int filled;
        int drained;
        int drainEnd;

        public MessageQueue(int maxBytes)
        {
            this.maxBytes = maxBytes;
        }

        /// <summary>Copies a message in. False if the queue is full.</summary>
        public bool TryAdd(ArraySegment<byte> message)
        {
            lock (swapLock)
            {
                int end = filled + HeaderSize + message.Count;
                if (end > maxBytes) return false;
                if (end > filling.Length) Array.Resize(ref filling, Math.Min(2 * end, maxBytes));
                LittleEndian.Write(filling, filled, HeaderSize, (ulong)message.Count);
                Buffer.BlockCopy(message.Array, message.Offset, filling, filled + HeaderSize, message.Count);
                filled = end;
                return true;
            }
        }

        /// <summary>The message lasts until the next call.</summary>
        public bool TryTake(out ArraySegment<byte> message)
        {
            if (drained == drainEnd) Swap();
            if (drained == drainEnd)
            {
                message = default(ArraySegment<byte>);
                return false;
            }
            int size = (int)LittleEndian.Read(draining, drained, HeaderSize);
            message = new ArraySegment<byte>(draining, drained + HeaderSize, size);
            drained += HeaderSize + size;
            return true;
        }

        void Swap()
        {
            lock (swapLock)
            {
                byte[] empty = draining;
                draining = filling;
                drainEnd = filled;
                drained = 0;
                filling = empty;
                filled = 0;
            }
        }
    }
}
