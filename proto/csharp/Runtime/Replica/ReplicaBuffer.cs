using System;
using System.Collections;
using System.Collections.Generic;

namespace Tickwire
{
    /// <summary>The elements of an entity's buffer. It is a view, which is good until the next poll.</summary>
    public readonly struct ReplicaBuffer<T> : IReadOnlyList<T> where T : struct, IBufferRow
    {
        readonly RowBinding binding;
        readonly RowView row;

        internal ReplicaBuffer(RowBinding binding, in RowView row)
        {
            this.binding = binding;
            this.row = row;
        }

        /// <summary>The number of elements.</summary>
        public int Count => row.ItemCount;

        /// <summary>An element.</summary>
        public T this[int index] => (uint)index < (uint)Count
            ? binding.Read<T>(row.Item(binding.Type, index))
            : throw new ArgumentOutOfRangeException(nameof(index));

        /// <summary>For foreach, which allocates nothing.</summary>
        public Enumerator GetEnumerator() => new Enumerator(this);

        IEnumerator<T> IEnumerable<T>.GetEnumerator() => GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

        /// <summary>Goes through the elements in order.</summary>
        public struct Enumerator : IEnumerator<T>
        {
            readonly ReplicaBuffer<T> buffer;
            int index;

            internal Enumerator(ReplicaBuffer<T> buffer)
            {
                this.buffer = buffer;
                index = -1;
            }

            /// <inheritdoc/>
            public T Current => buffer[index];

            object IEnumerator.Current => Current;

            /// <inheritdoc/>
            public bool MoveNext() => ++index < buffer.Count;

            void IEnumerator.Reset() => index = -1;

            void IDisposable.Dispose()
            {
            }
        }
    }
}
