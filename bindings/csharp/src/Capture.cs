using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using GpuMetrics.Native;

namespace GpuMetrics
{
    public sealed class CaptureOptions
    {
        public Codec Codec { get; set; }

        /// <summary>Yours, such as a build's number. They add to or replace those of the machine.</summary>
        public IDictionary<string, string> Properties { get; } = new Dictionary<string, string>();

        /// <summary>A flight recorder keeps less of the past if need be, to stay within this. Default: 64
        /// MiB.</summary>
        public long KeepBytes { get; set; }
    }

    /// <summary>Encodes results on a thread of its own. End it with <see cref="Finish"/> to learn of a failed
    /// write.</summary>
    public sealed unsafe class Capture : Handle
    {
        private readonly Callback? stream;

        /// <summary>A file that exists is replaced only when there is something to put in it.</summary>
        public Capture(Context context, string path, CaptureOptions? options = null)
            : this(context, path, null, default, options) { }

        /// <summary>The stream is written and flushed on any thread, one call at a time, and left open.</summary>
        public Capture(Context context, Stream stream, CaptureOptions? options = null)
            : this(context, null, stream, default, options) { }

        /// <summary>A flight recorder, which keeps that much of the past for <see cref="Save(string)"/>.</summary>
        public Capture(Context context, TimeSpan keep, CaptureOptions? options = null)
            : this(context, null, null, keep, options) { }

        private Capture(Context context, string? path, Stream? stream, TimeSpan keep, CaptureOptions? options)
            : base(Create(context, path, stream, keep, options ?? new(), out Callback? callback), context)
        {
            this.stream = callback;
            MonoShutdown.Watch(this);
        }

        private gpum_capture Raw => new() { id = OpenId };

        /// <summary>From now on it takes all their results. They may be disposed before it.</summary>
        public void Add(Producer producer)
        {
            Check(producer.AddTo(Raw));
            // Finalising either would end the recording without a word.
            KeepAlive(producer);
            producer.KeepAlive(this);
        }

        /// <summary>Encodes one batch from any reader, on the calling thread.</summary>
        public void Add(Batch batch)
        {
            using Lease lease = batch.Hold();
            Check(Api.gpum_capture_add_batch(Raw, batch.RawHandle), stream);
        }

        /// <summary>Writes all that has finished. It does not wait for the GPU.</summary>
        public void Flush() => Check(Api.gpum_capture_flush(Raw), stream);

        /// <summary>Writes what a flight recorder holds. It goes on recording.</summary>
        public void Save(string path) => Save(path, null);

        /// <inheritdoc cref="Save(string)"/>
        public void Save(Stream destination) => Save(null, destination);

        public CaptureInfo GetInfo()
        {
            gpum_capture_info info = gpum_capture_info.Empty;
            Check(Api.gpum_capture_get_info(Raw, &info));
            return new CaptureInfo(info);
        }

        /// <summary>Ends the file and disposes the capture. Unlike Dispose, it throws if any write has
        /// failed.</summary>
        public void Finish()
        {
            using (this) Check(Api.gpum_capture_close(Raw), stream);
        }

        private protected override Result Destroy() => Api.gpum_capture_close(new() { id = Id });

        private protected override void AfterDestroy() => stream?.Dispose();

        private static ulong Create(Context context, string? path, Stream? stream, TimeSpan keep,
            CaptureOptions options, out Callback? callback)
        {
            using Lease lease = context.Hold();
            using var arena = new Arena();
            KeyValuePair<string, string>[] properties = options.Properties.ToArray();
            var desc = new gpum_capture_desc
            {
                struct_size = gpum_capture_desc.Size,
                codec = options.Codec,
                property_count = (uint)properties.Length,
                property_stride = (uint)sizeof(gpum_property),
                properties = arena.Array<gpum_property>(properties.Length),
                keep_ns = Nanoseconds.Of(keep, nameof(keep)),
                keep_bytes = Unsigned.Of(options.KeepBytes, nameof(options.KeepBytes)),
            };
            for (int i = 0; i < properties.Length; i++)
            {
                (string name, string value) = properties[i];
                desc.properties[i] = new() { name = arena.Text(name), value = arena.Text(value) };
            }
            desc.output = Output.To(arena.Text(path), callback = Callback.For(stream));
            gpum_capture capture;
            Api.gpum_capture_create(context.Raw, &desc, &capture).OrDiscard(callback);
            return capture.id;
        }

        private void Save(string? path, Stream? destination)
        {
            using var arena = new Arena();
            using var callback = Callback.For(destination);
            gpum_output output = Output.To(arena.Text(path), callback);
            Check(Api.gpum_capture_save(Raw, &output), callback);
        }
    }
}
