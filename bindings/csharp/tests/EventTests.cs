using System;
using System.Collections.Generic;
using System.Linq;
using static GpuMetrics.Tests.Helpers;

namespace GpuMetrics.Tests
{
    internal static class EventTests
    {
        public static void AZoneMovesOnAndEndsOnce()
        {
            List<TimelineEvent> events = Record(timeline =>
            {
                using var zone = new Zone("first");
                zone.Next("zweite Zone ü");
                zone.Dispose();
            });
            Expect.Items("ZoneBegin/first ZoneEnd/first ZoneBegin/zweite Zone ü ZoneEnd/zweite Zone ü",
                events.Select(each => $"{each.Kind}/{each.Name}"));
            Expect.Equal((events[0].TimeNs, events[2].TimeNs, false),
                (events[1].StartNs, events[1].TimeNs, events[1].Value.IsValid));
        }

        public static void ASpanEndsOnAnotherThread()
        {
            List<TimelineEvent> events =
                Record(timeline => OnOtherThread(() => Events.BeginSpan("load", ulong.MaxValue)).Dispose());
            Expect.Equal((EventKind.SpanEnd, ulong.MaxValue, events[0].TimeNs),
                (events[1].Kind, events[1].ContextId, events[1].StartNs));
            Expect.True(events[0].Track.Id != events[1].Track.Id);
        }

        public static void AnEventCanHaveItsOwnTime()
        {
            long time = Library.NowNs - 12345;
            TimelineEvent buffer = Record(timeline =>
                Expect.True(Events.Buffer("bytes", new byte[] { 1, 2 }, spanNs: 10, timeNs: time))).Single();
            Expect.Equal((time, time - 10), (buffer.TimeNs, buffer.StartNs));
            Expect.Items("1 2", buffer.Data.ToArray());
        }

        public static void NothingIsRecordedWhilePaused() => Expect.Items("kept", Record(timeline =>
        {
            timeline.Pause();
            Expect.True(timeline.GetInfo().IsPaused && !Events.Record(EventKind.Mark, "lost"));
            using EventSpan span = Events.BeginSpan("lost", 1);
            using var zone = new Zone("lost");
            timeline.Resume();
            Events.Mark("kept");
        }).Select(each => each.Name));

        public static void EventsAllocateNothing()
        {
            var name = new EventName("interned");
            string longName = new('é', 300);
            Expect.Equal(2 * 1000 * 10, Record(timeline => Expect.Equal(0, BytesAllocatedBy(() =>
            {
                for (int i = 0; i < 1000; i++)
                {
                    using var outer = new Zone(name);
                    using var inner = new Zone("text");
                    inner.Next(longName);
                    using EventSpan span = Events.BeginSpan(name, 1);
                    Events.Mark(name);
                    Events.Value(name, i);
                }
            }))).Count);
        }

        private static List<TimelineEvent> Record(Action<Timeline> record)
        {
            using var context = new Context();
            using var timeline = new Timeline(context);
            using Reader reader = timeline.CreateReader();
            record(timeline);
            timeline.Flush();
            return reader.Events();
        }
    }
}
