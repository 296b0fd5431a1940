using System;

namespace Tickwire
{
    /// <summary>
    /// One component of one entity, as it was in its last 32 changes: a ring of rows as they arrived.
    /// </summary>
    internal sealed class ComponentHistory
    {
        const int MaxSamples = 32;

        Sample[] samples = new Sample[2];
        byte[] rows;
        int stride;
        int oldest;
        int count;

        public ComponentHistory(RowType type)
        {
            stride = type.MaxItems > 0 ? 2 : type.Size;
            rows = new byte[samples.Length * stride];
        }

        public RowView Latest => RowIn(Place(count - 1));

        public void Clear() => count = 0;

        /// <summary>
        /// Notes that nothing had changed by a tick. A row that was not sent kept its value, so a change begins only
        /// after the previous frame, however long ago the last one was.
        /// </summary>
        public void HoldUntil(long tick)
        {
            if (count == 0)
            {
                Set(tick, null, 0, 0);
            }
            else if (samples[Place(count - 1)].Tick < tick)
            {
                RowView held = Latest;
                Set(tick, held.Bytes, held.From, stride);
            }
        }

        /// <summary>Sets the row at a tick. Null bytes mean that the component is absent from then on.</summary>
        public void Set(long tick, byte[] bytes, int at, int size)
        {
            if (size > stride) Resize(samples.Length, Math.Max(size, 2 * stride));
            if (count == 0 || samples[Place(count - 1)].Tick != tick) Append();
            int place = Place(count - 1);
            samples[place] = new Sample { Tick = tick, IsPresent = bytes != null };
            if (bytes != null) Copy(bytes, at, rows, place * stride, size);
        }

        /// <summary>Before the oldest sample it gives that one, and after the newest that one.</summary>
        public RowView At(double tick)
        {
            int index = count - 1;
            while (index > 0 && samples[Place(index)].Tick > tick) index--;
            int from = Place(index), to = Place(index + 1);
            bool between = index + 1 < count && tick > samples[from].Tick;
            if (!between || !samples[from].IsPresent || !samples[to].IsPresent) return RowIn(from);
            double fraction = (tick - samples[from].Tick) / (samples[to].Tick - samples[from].Tick);
            return new RowView(rows, from * stride, to * stride, fraction);
        }

        /// <summary>Most rows are a few bytes, which Mono copies faster than it calls into its runtime.</summary>
        static void Copy(byte[] source, int from, byte[] target, int to, int size)
        {
            if (size > 32) Buffer.BlockCopy(source, from, target, to, size);
            else for (int i = 0; i < size; i++) target[to + i] = source[from + i];
        }

        /// <summary>The ring's length is a power of two.</summary>
        int Place(int index) => (oldest + index) & (samples.Length - 1);

        RowView RowIn(int place) => samples[place].IsPresent ? new RowView(rows, place * stride) : default(RowView);

        void Append()
        {
            if (count == samples.Length && count < MaxSamples) Resize(4 * count, stride);
            if (count < samples.Length) count++;
            else oldest = Place(1);
        }

        void Resize(int capacity, int newStride)
        {
            var newSamples = new Sample[capacity];
            var newRows = new byte[capacity * newStride];
            for (int i = 0; i < count; i++)
            {
                newSamples[i] = samples[Place(i)];
                Buffer.BlockCopy(rows, Place(i) * stride, newRows, i * newStride, stride);
            }
            samples = newSamples;
            rows = newRows;
            stride = newStride;
            oldest = 0;
        }

        struct Sample
        {
            public long Tick;
            public bool IsPresent;
        }
    }
}
