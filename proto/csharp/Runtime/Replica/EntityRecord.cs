namespace Tickwire
{
    /// <summary>What a <see cref="ReplicaEntity"/> points to. A record serves one entity after another.</summary>
    internal sealed class EntityRecord
    {
        public readonly Schema Schema;

        /// <summary>By the component's index; null for one that this entity never had.</summary>
        public readonly ComponentHistory[] Components;

        /// <summary>Rises each time that the record is freed, which makes the handles to it stale.</summary>
        public int Generation;
        public ulong Id;
        public long EnteredAt;
        public long LeftAt;

        /// <summary>Its place among those in view, or -1 once it has left.</summary>
        public int Index;

        /// <summary>Whether it entered in the frame that is being applied.</summary>
        public bool IsNew;

        public EntityRecord(Schema schema)
        {
            Schema = schema;
            Components = new ComponentHistory[schema.Components.Count];
        }
    }
}
