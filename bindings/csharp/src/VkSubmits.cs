using System;
using GpuMetrics.Native;

namespace GpuMetrics
{
    /// <summary>What a submit holds.</summary>
    public readonly unsafe ref struct VkWork
    {
        private readonly ReadOnlySpan<Recorder> recorders;
        private readonly ReadOnlySpan<(ScopeId Part, ScopeId Whole)> parts;
        private readonly ulong frame;

        /// <param name="recorders">Of every primary command buffer that has one, in order.</param>
        /// <param name="frame">Default: the frame after the last that was ended.</param>
        /// <param name="parts">Hidden scopes of those recorders that are, in this submit, parts of reserved
        /// scopes.</param>
        public VkWork(ReadOnlySpan<Recorder> recorders, ulong frame = 0,
            ReadOnlySpan<(ScopeId Part, ScopeId Whole)> parts = default)
        {
            this.recorders = recorders;
            this.frame = frame;
            this.parts = parts;
        }

        internal int IdCount => recorders.Length + (2 * parts.Length);

        /// <summary>Lays the handles out in room for <see cref="IdCount"/> of them.</summary>
        internal gpum_vk_submit_desc Describe(ulong* ids)
        {
            var desc = new gpum_vk_submit_desc
            {
                struct_size = gpum_vk_submit_desc.Size,
                recorder_count = (uint)recorders.Length,
                recorders = (gpum_recorder*)ids,
                frame = frame,
                parts = (gpum_scope*)ids + recorders.Length,
                wholes = (gpum_scope*)ids + recorders.Length + parts.Length,
                part_count = (uint)parts.Length,
            };
            for (int i = 0; i < recorders.Length; i++) desc.recorders[i] = recorders.Indexable()[i].Raw;
            for (int i = 0; i < parts.Length; i++)
            {
                (ScopeId part, ScopeId whole) = parts.Indexable()[i];
                (desc.parts[i], desc.wholes[i]) = (part.Raw, whole.Raw);
            }
            return desc;
        }
    }

    /// <summary>A submit that waits for your vkQueueSubmit.</summary>
    public readonly unsafe struct VkPreparedSubmit
    {
        private readonly gpum_vk_submit raw;

        internal VkPreparedSubmit(gpum_vk_submit raw) => this.raw = raw;

        /// <summary>The counterPassIndex to chain to each of your batches, or null if none is needed.</summary>
        public int? GetCounterPass()
        {
            uint index;
            Api.gpum_vk_submit_get_counter_pass(raw, &index).OrThrow();
            return Optional.Index(index);
        }

        /// <summary>Takes your submit's VkResult, and uses this up.</summary>
        public void Commit(int vkResult) => Api.gpum_vk_submit_commit(raw, vkResult).OrThrow();
    }
}
