using System.Collections.Generic;
using GpuMetrics.Native;

namespace GpuMetrics
{
    /// <summary>Which metrics are collected in which pass, and why. It is a copy, with nothing to dispose.</summary>
    public sealed unsafe class Plan
    {
        private Plan(gpum_plan plan)
        {
            gpum_plan_info info = gpum_plan_info.Empty;
            Api.gpum_plan_get_info(plan, &info).OrThrow();
            NeedsRerecording = info.needs_rerecording != 0;
            Columns = Column.List(info.columns, info.column_count, info.column_stride);
            Conflicts = Conflict.List(info.conflicts, info.conflict_count, info.conflict_stride);
            Passes = Indices.Map((int)info.pass_count, index =>
            {
                gpum_pass_info pass = gpum_pass_info.Empty;
                Api.gpum_plan_get_pass(plan, (uint)index, &pass).OrThrow();
                return PassMetric.List(pass.metrics, pass.metric_count, pass.metric_stride);
            });
        }

        /// <summary>False if the same command buffers can be submitted for each pass.</summary>
        public bool NeedsRerecording { get; }

        /// <summary>In the order of every batch. One that has an unsupported reason is in no pass.</summary>
        public IReadOnlyList<Column> Columns { get; }

        public IReadOnlyList<IReadOnlyList<PassMetric>> Passes { get; }

        public IReadOnlyList<Conflict> Conflicts { get; }

        internal static Plan Take(gpum_plan plan)
        {
            try
            {
                return new Plan(plan);
            }
            finally
            {
                Api.gpum_plan_destroy(plan);
            }
        }
    }
}
