using System;
using System.Collections.Generic;
using System.IO;
using System.Threading;
using GpuMetrics.Native;

namespace GpuMetrics
{
    /// <summary>Reads a capture as a stream of batches, in constant memory.</summary>
    public sealed unsafe class CaptureReader : Reader
    {
        private static readonly IntPtr Reporter = Callback.Pointer<gpum_export_desc_progress>(Report);

        public CaptureReader(Context context, string path)
            : base(Open(context, path ?? throw new ArgumentNullException(nameof(path)), default), context) { }

        /// <summary>The bytes are copied.</summary>
        public CaptureReader(Context context, ReadOnlySpan<byte> data) : base(Open(context, null, data), context) { }

        public int FormatVersion => (int)GetInfo().format_version;

        public long Size => (long)GetInfo().size;

        public long BytesRead => (long)GetInfo().bytes_read;

        /// <summary>Known at the end: the capture was never closed.</summary>
        public bool IsCutShort => GetInfo().is_cut_short != 0;

        /// <summary>Of the machine and the program.</summary>
        public IReadOnlyDictionary<string, string> GetProperties()
        {
            using Lease lease = Hold();
            gpum_file_info info = GetInfo();
            var properties = new Dictionary<string, string>();
            for (int i = 0; i < info.property_count; i++)
            {
                gpum_property* property = Strided.At(info.properties, info.property_stride, i);
                properties[Utf8.Decode(property->name)] = Utf8.Decode(property->value);
            }
            return properties;
        }

        /// <summary>Converts the whole capture, wherever the reader has got to. False if it is cut short.</summary>
        public bool Export(ExportFormat format, string path, Action<double>? progress = null,
            CancellationToken cancellation = default) =>
            Export(format, path, null, progress, cancellation);

        /// <inheritdoc cref="Export(ExportFormat, string, Action{double}, CancellationToken)"/>
        public bool Export(ExportFormat format, Stream destination, Action<double>? progress = null,
            CancellationToken cancellation = default) =>
            Export(format, null, destination, progress, cancellation);

        private static ulong Open(Context context, string? path, ReadOnlySpan<byte> data)
        {
            using var arena = new Arena();
            gpum_reader reader;
            fixed (byte* first = data.Indexable())
            {
                var desc = new gpum_file_desc
                {
                    struct_size = gpum_file_desc.Size,
                    path = arena.Text(path),
                    // No bytes are a bad capture, where null would be a bad call.
                    data = path is null && first == null ? arena.Text("") : first,
                    size = (ulong)data.Length,
                };
                context.Check(Api.gpum_file_open(context.Raw, &desc, &reader));
            }
            return reader.id;
        }

        [MonoPInvokeCallback(typeof(gpum_export_desc_progress))]
        private static int Report(void* token, double fraction)
        {
            try
            {
                Callback.Target<Action<double>>(token)(fraction);
                return 0;
            }
            catch (Exception exception)
            {
                Callback.Fail(token, exception);
                return 1;
            }
        }

        private gpum_file_info GetInfo()
        {
            gpum_file_info info = gpum_file_info.Empty;
            Check(Api.gpum_file_get_info(Raw, &info));
            return info;
        }

        private bool Export(ExportFormat format, string? path, Stream? destination, Action<double>? progress,
            CancellationToken cancellation)
        {
            cancellation.ThrowIfCancellationRequested();
            using var arena = new Arena();
            using var writer = Callback.For(destination);
            using Callback reporter = Callback.For(new Action<double>(fraction =>
            {
                progress?.Invoke(fraction);
                cancellation.ThrowIfCancellationRequested();
            }))!;
            var desc = new gpum_export_desc
            {
                struct_size = gpum_export_desc.Size,
                format = format,
                output = Output.To(arena.Text(path), writer),
                progress = Reporter,
                progress_user_data = reporter.Token,
            };
            Result result = Api.gpum_file_export(Raw, &desc);
            reporter.RethrowFailure();
            return Check(result, writer) == Result.Success;
        }
    }
}
