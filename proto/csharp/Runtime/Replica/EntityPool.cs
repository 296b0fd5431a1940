using System.Collections.Generic;
using System.Linq;

namespace Tickwire
{
    /// <summary>
    /// The records and histories of entities that are gone, so that one that enters allocates nothing.
    /// </summary>
    internal sealed class EntityPool
    {
        readonly Schema schema;
        readonly Stack<EntityRecord> records = new Stack<EntityRecord>();
        readonly Stack<ComponentHistory>[] histories;

        public EntityPool(Schema schema)
        {
            this.schema = schema;
            histories = schema.Components.Select(type => new Stack<ComponentHistory>()).ToArray();
        }

        public EntityRecord TakeRecord() => records.Count > 0 ? records.Pop() : new EntityRecord(schema);

        public ComponentHistory TakeHistory(RowType type) =>
            histories[type.Index].Count > 0 ? histories[type.Index].Pop() : new ComponentHistory(type);

        public void Free(EntityRecord record)
        {
            for (int i = 0; i < histories.Length; i++)
            {
                if (record.Components[i] == null) continue;
                record.Components[i].Clear();
                histories[i].Push(record.Components[i]);
                record.Components[i] = null;
            }
            record.Generation++;
            records.Push(record);
        }
    }
}
