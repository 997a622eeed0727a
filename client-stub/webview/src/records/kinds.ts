/** The eight types of record, as declarations that the lists and the form are drawn from. */

import {
  Clapperboard,
  FolderKanban,
  Globe,
  Lightbulb,
  ListChecks,
  Newspaper,
  NotebookPen,
  Route,
  type LucideIcon,
} from "lucide-preact";
import { tr } from "../language";

export interface FieldKind {
  label: string;
  input?: "long" | "day" | "rating" | "tags" | "project" | "website" | string[];
  required?: boolean;
}

interface Kind {
  name: string;
  plural: string;
  icon: LucideIcon;
  /** The first is the title. */
  fields: Record<string, FieldKind>;
}

const title: FieldKind = { label: tr("Title", "标题"), required: true };
const name: FieldKind = { label: tr("Name", "名称"), required: true };
const date: FieldKind = { label: tr("Date", "日期"), input: "day", required: true };
const content: FieldKind = { label: tr("Content", "内容"), input: "long" };
const description: FieldKind = { label: tr("Description", "描述"), input: "long" };
const tags: FieldKind = { label: tr("Tags", "标签"), input: "tags" };
const project: FieldKind = { label: tr("Project", "项目"), input: "project" };
const category: FieldKind = { label: tr("Category", "类别") };
const status = (...input: string[]): FieldKind => ({ label: tr("Status", "状态"), input });

export const KINDS = {
  task: {
    name: tr("Task", "任务"),
    plural: tr("Tasks", "任务"),
    icon: ListChecks,
    fields: {
      title,
      status: status("TODO", "DOING", "DONE", "CANCELLED"),
      priority: { label: tr("Priority", "优先级"), input: ["LOW", "MEDIUM", "HIGH"] },
      dueAt: { label: tr("Due", "截止日期"), input: "day" },
      projectId: project,
      websiteId: { label: tr("Website", "网站"), input: "website" },
    },
  },
  experience: {
    name: tr("Experience", "经历"),
    plural: tr("Experiences", "经历"),
    icon: Clapperboard,
    fields: {
      title,
      category: { ...category, required: true },
      action: { label: tr("Action", "行为"), required: true },
      occurredOn: date,
      rating: { label: tr("Rating, 0 to 10", "评分（0 到 10）"), input: "rating" },
      note: { label: tr("Note", "备注"), input: "long" },
      tags,
    },
  },
  project: {
    name: tr("Project", "项目"),
    plural: tr("Projects", "项目"),
    icon: FolderKanban,
    fields: { name, status: status("ACTIVE", "PAUSED", "COMPLETED"), description },
  },
  project_log: {
    name: tr("Project log", "项目日志"),
    plural: tr("Project logs", "项目日志"),
    icon: Route,
    fields: {
      title,
      projectId: { ...project, required: true },
      date,
      status: status("DONE", "WIP", "BLOCKED"),
      tags,
      content,
    },
  },
  idea: {
    name: tr("Idea", "想法"),
    plural: tr("Ideas", "想法"),
    icon: Lightbulb,
    fields: { title, category, relatedProjectId: project, content },
  },
  daily_log: {
    name: tr("Diary entry", "日记"),
    plural: tr("Diary", "日记"),
    icon: NotebookPen,
    fields: { summary: { label: tr("Summary", "摘要"), required: true }, date, rawText: content },
  },
  blog_post: {
    name: tr("Blog post", "博客文章"),
    plural: tr("Blog posts", "博客文章"),
    icon: Newspaper,
    fields: {
      title,
      status: status("IDEA", "OUTLINE", "DRAFT", "REVIEW", "PUBLISHED"),
      relatedProjectId: project,
      summary: { label: tr("Summary", "摘要"), input: "long" },
      content,
      tags,
    },
  },
  website: {
    name: tr("Website", "网站"),
    plural: tr("Websites", "网站"),
    icon: Globe,
    fields: {
      name,
      domain: { label: tr("Domain", "域名"), required: true },
      repo: { label: tr("Repository", "代码仓库") },
      hosting: { label: tr("Hosting", "托管") },
      tags,
      description,
    },
  },
} satisfies Record<string, Kind>;

export type RecordType = keyof typeof KINDS;

const CHOICE_TITLES: Record<string, string> = {
  TODO: tr("To do", "待办"),
  DOING: tr("Doing", "进行中"),
  DONE: tr("Done", "已完成"),
  CANCELLED: tr("Cancelled", "已取消"),
  LOW: tr("Low", "低"),
  MEDIUM: tr("Medium", "中"),
  HIGH: tr("High", "高"),
  ACTIVE: tr("Active", "进行中"),
  PAUSED: tr("Paused", "已暂停"),
  COMPLETED: tr("Completed", "已完成"),
  WIP: tr("In progress", "进行中"),
  BLOCKED: tr("Blocked", "受阻"),
  IDEA: tr("Idea", "想法"),
  OUTLINE: tr("Outline", "大纲"),
  DRAFT: tr("Draft", "草稿"),
  REVIEW: tr("In review", "审阅中"),
  PUBLISHED: tr("Published", "已发布"),
};

export const choiceTitle = (value: string) => CHOICE_TITLES[value] ?? value;
